package locale

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// settings returns the file that holds the default locale, and its variable there.
func settings(env *module.Env) (path, variable string) {
	systemd := env.RunsSystemd()
	switch family := env.Grains.Text("os_family"); {
	case systemd && hostfs.IsFile(env.SystemPath("/etc/locale.conf")):
	case family == "Debian":
		return env.SystemPath("/etc/default/locale"), "LANG"
	case family == "Suse" && !systemd:
		return env.SystemPath("/etc/sysconfig/language"), "RC_LANG"
	case family == "RedHat" && hostfs.IsFile(env.SystemPath("/etc/sysconfig/i18n")):
		return env.SystemPath("/etc/sysconfig/i18n"), "LANG"
	}
	return env.SystemPath("/etc/locale.conf"), "LANG"
}

func valueOf(text, variable string) (value string) {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), variable+"="); ok {
			value = strings.Trim(rest, `"'`)
		}
	}
	return value
}

func withValue(text, variable, value string) string {
	lines, found := strings.Split(text, "\n"), false
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), variable+"=") {
			lines[i], found = variable+"="+value, true
		}
	}
	if !found {
		return textedit.Ended(text) + variable + "=" + value + "\n"
	}
	return strings.Join(lines, "\n")
}

// localectlSettings returns all that a file sets and localectl takes, since it forgets what it is not given.
func localectlSettings(text string) (pairs []string) {
	for line := range strings.Lines(text) {
		name, _, ok := strings.Cut(strings.TrimSpace(line), "=")
		if ok && name != "LC_ALL" && (strings.HasPrefix(name, "LANG") || strings.HasPrefix(name, "LC_")) {
			pairs = append(pairs, name+"="+valueOf(text, name))
		}
	}
	return pairs
}

// PlanDefault returns the steps that make it the host's default locale.
func (n Name) PlanDefault(env *module.Env) (*state.Plan, error) {
	if strings.Contains(string(n), " ") {
		return nil, fmt.Errorf("the default locale is one word, without a character map, not %q", n)
	}
	path, variable := settings(env)
	before, err := hostfs.ReadIfAny(path)
	p := new(state.Plan)
	if err != nil || valueOf(before, variable) == string(n) {
		return p, err
	}
	systemd := env.RunsSystemd()
	value := `"` + string(n) + `"`
	if systemd {
		value = string(n)
	}
	after := withValue(before, variable, value)
	p.WriteFile(path, before, after, atomicfile.Options{}).Reports("locale", string(n))
	if !systemd {
		return p, nil
	}
	// localectl also tells the service manager, and on Debian generates the locale.
	argv := append([]string{"localectl", "set-locale"}, localectlSettings(after)...)
	told := new(state.Plan)
	told.Add("tell systemd of the locale "+string(n), func(ctx context.Context) error {
		if _, err := shell.Output(ctx, argv...); err != nil {
			told.Warnings = append(told.Warnings, "only "+path+" has the new locale: "+err.Error())
		}
		return nil
	})
	told.Include(p)
	return told, nil
}
