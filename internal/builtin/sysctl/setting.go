package sysctl

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// setting is a parameter, its value, and the file that keeps it.
type setting struct {
	assignArgs
	Config string `arg:"config"` // The file that restores it at boot: /etc/sysctl.d/99-salt.conf under systemd, otherwise /etc/sysctl.conf.
}

func (s setting) config(env *module.Env) string {
	switch {
	case s.Config != "":
		return s.Config
	case env.RunsSystemd():
		return env.SystemPath("/etc/sysctl.d/99-salt.conf")
	}
	return env.SystemPath("/etc/sysctl.conf")
}

// Edits implements [state.Editor].
func (s setting) Edits(env *module.Env) []string { return []string{s.config(env)} }

// Plan sets the value before it saves it, so that one which the kernel refuses is not tried at every boot.
func (s setting) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	want := data.Str(s.Value)
	live, err := s.Name.read(env)
	writeOnly := err != nil && s.Name.writeOnly(env)
	if err != nil && !writeOnly {
		return state.Postpone(env, err)
	}
	s.Config = s.config(env)
	before, err := hostfs.ReadIfAny(s.Config)
	if err != nil {
		return nil, err
	}
	after := before
	if !hostfs.IsFile(s.Config) {
		after = "#\n# Kernel sysctl configuration\n#\n"
	}
	after = withSetting(after, string(s.Name), want)

	p := new(state.Plan)
	if !shows(live, want) && (!writeOnly || after != before) {
		p.Add(fmt.Sprintf("change %s from %q to %q", s.Name, live, want), func(context.Context) error {
			return s.Name.write(env, want)
		}).Reports(string(s.Name), s.Value)
	}
	if after != before {
		p.Add("write "+s.Config, func(ctx context.Context) error {
			if err := hostfs.MkdirAll(ctx, filepath.Dir(s.Config), 0o755); err != nil {
				return err
			}
			return hostfs.WriteText(ctx, s.Config, after)
		}).Reports(string(s.Name), s.Value).Predicts("diff", textdiff.Unified(before, after))
	}
	return p, nil
}

func parseLine(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(strings.TrimSpace(line), "=")
	return strings.TrimSpace(name), strings.TrimSpace(value), ok && !strings.HasPrefix(name, "#") && !strings.HasPrefix(name, ";")
}

// withSetting corrects every line for the parameter, since the last would win.
func withSetting(text, name, value string) string {
	var edited strings.Builder
	wanted, found := name+" = "+value+"\n", false
	for line := range strings.Lines(text) {
		if lineName, lineValue, ok := parseLine(line); ok && key(strings.TrimPrefix(lineName, "-")).file() == key(name).file() {
			if found = true; !sameValue(lineValue, value) {
				line = wanted
			}
		}
		edited.WriteString(line)
	}
	if !found {
		return textedit.Ended(text) + wanted
	}
	return edited.String()
}
