package service

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
)

// unitDirs is where systemd looks for a unit's file, in order.
var unitDirs = []string{"/etc/systemd/system/", "/run/systemd/system/", "/usr/local/lib/systemd/system/", "/lib/systemd/system/", "/usr/lib/systemd/system/"}

// withTemplate returns a unit's name and, if it is an instance, its template's.
func withTemplate(unit string) []string {
	if prefix, _, ok := strings.Cut(unit, "@"); ok {
		return slices.Compact([]string{unit, prefix + "@" + path.Ext(unit)})
	}
	return []string{unit}
}

// unitFile returns the path of a unit's file, or "".
func (d Systemd) unitFile(unit string) string {
	for _, name := range withTemplate(unit) {
		for _, dir := range unitDirs {
			if d.exists(dir + name) {
				return dir + name
			}
		}
	}
	return ""
}

// installSection returns the words of each key of a unit's [Install] section, which systemctl does not tell.
func (d Systemd) installSection(unit string) (map[string][]string, error) {
	dropIns := map[string]string{}
	for _, name := range withTemplate(unit) {
		for _, dir := range unitDirs {
			entries, _ := os.ReadDir(d.root + dir + name + ".d")
			for _, entry := range entries {
				dropIns[entry.Name()] = cmp.Or(dropIns[entry.Name()], dir+name+".d/"+entry.Name())
			}
		}
	}
	files := []string{d.unitFile(unit)}
	for _, name := range slices.Sorted(maps.Keys(dropIns)) {
		if path.Ext(name) == ".conf" {
			files = append(files, dropIns[name])
		}
	}
	prefix, instance, _ := strings.Cut(strings.TrimSuffix(unit, path.Ext(unit)), "@")
	expand := strings.NewReplacer("\\\n", " ", "%i", instance, "%p", prefix, "%N", strings.TrimSuffix(unit, path.Ext(unit)), "%n", unit)
	keys := map[string][]string{}
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return file == "" }) {
		text, err := os.ReadFile(d.root + file)
		if err != nil {
			return nil, err
		}
		var section string
		for line := range strings.Lines(expand.Replace(string(text))) {
			if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
				section = line
			} else if key, value, ok := strings.Cut(line, "="); ok && section == "[Install]" {
				key = strings.TrimSpace(key)
				keys[key] = append(keys[key], strings.Fields(value)...)
			}
		}
	}
	return keys, nil
}

// hasUnit reports whether systemd has a file or a script for the name. It need not be running.
func (d Systemd) hasUnit(ctx context.Context, name string) (bool, error) {
	_, answer, err := d.isEnabled(ctx, unitName(name))
	return answer != "" && answer != "not-found", err
}

// plainlyEnabled reports whether a lasting link wants a unit by its own name, and nothing masks it.
func (d Systemd) plainlyEnabled(unit string) bool {
	isUnit := func(info os.FileInfo) bool { return info.Mode().IsRegular() && info.Size() > 0 }
	for _, dir := range []string{"/etc/systemd/system/", "/run/systemd/system/"} {
		if info, err := os.Lstat(d.root + dir + unit); err == nil && !isUnit(info) {
			return false
		}
	}
	return slices.ContainsFunc(d.glob("/etc/systemd/system/*.wants"), func(dir string) bool {
		target, err := os.Readlink(dir + "/" + unit)
		if err != nil || !path.IsAbs(target) || path.Base(target) != unit {
			return false
		}
		info, err := os.Lstat(d.root + target)
		return err == nil && isUnit(info)
	})
}

// Boot implements manager. Unless the links leave no doubt it asks is-enabled, since what show prints may be older than they.
func (d Systemd) Boot(ctx context.Context, name string, o Options) (Boot, error) {
	return d.boot(ctx, unitName(name), o, nil)
}

// boot passes over the units that led to this one.
func (d Systemd) boot(ctx context.Context, unit string, o Options, via []string) (Boot, error) {
	if slices.Contains(via, unit) {
		return bootStatic, nil
	}
	if d.plainlyEnabled(unit) {
		return bootEnabled, nil
	}
	yes, answer, err := d.isEnabled(ctx, unit)
	switch {
	case answer == "disabled":
		return d.disabledBoot(ctx, unit, o, append(via, unit))
	case answer == "enabled-runtime" && len(d.glob("/run/systemd/generator*/*.*/"+unit)) == 0: // a generator links it again at each boot
		return bootLeftover, nil
	case !yes:
		return bootDisabled, err
	case answer == "alias":
		target, err := d.aliasTarget(unit)
		if err != nil {
			return bootDisabled, err
		}
		return d.boot(ctx, target, o, append(via, unit))
	case answer == "indirect":
		return d.indirectBoot(ctx, unit, o, append(via, unit))
	case slices.Contains([]string{"static", "generated", "transient"}, answer):
		return bootStatic, nil
	}
	return bootEnabled, nil
}

// aliasTarget returns the unit that an alias stands for.
func (d Systemd) aliasTarget(alias string) (string, error) {
	file := d.unitFile(alias)
	if file == "" { // a generator made it
		return alias, nil
	}
	target, err := os.Readlink(d.root + file)
	if _, instance, ok := strings.Cut(alias, "@"); ok && isTemplate(path.Base(target)) {
		prefix, _, _ := strings.Cut(path.Base(target), "@")
		return prefix + "@" + instance, err
	}
	return path.Base(target), err
}

// indirectBoot is for a unit that is enabled by other names than its own: its instances, stray links, or the units in its Also.
func (d Systemd) indirectBoot(ctx context.Context, unit string, o Options, via []string) (Boot, error) {
	install, err := d.installSection(unit)
	switch wanted := len(install["WantedBy"])+len(install["RequiredBy"])+len(install["UpheldBy"]) > 0; {
	case err != nil:
		return bootDisabled, err
	case wanted && isTemplate(unit) && install["DefaultInstance"] == nil:
		return bootEnabled, nil
	case wanted:
		return bootPartly, nil
	}
	count := map[Boot]int{}
	for _, other := range d.followers(install, o) {
		boot, err := d.boot(ctx, other, o, via)
		if err != nil || boot == bootPartly {
			return boot, err
		}
		count[boot]++
	}
	switch off := count[bootDisabled] + count[bootLeftover]; {
	case count[bootEnabled]+off == 0:
		return bootStatic, nil
	case count[bootEnabled] == 0 && count[bootLeftover] > 0:
		return bootLeftover, nil
	default:
		return bootOf(count[bootEnabled], off), nil
	}
}

// followers returns the units that are enabled and disabled along with one. systemctl passes over those that are missing or masked.
func (d Systemd) followers(install map[string][]string, o Options) []string {
	return slices.DeleteFunc(slices.Clone(install["Also"]), func(other string) bool {
		return d.unitFile(other) == "" || d.Masked(other, false) || o.spared != nil && o.spared(other)
	})
}

// disabledBoot is for a unit that has no links of its own. Its socket or timer may still start it.
func (d Systemd) disabledBoot(ctx context.Context, unit string, o Options, via []string) (Boot, error) {
	install, err := d.installSection(unit)
	if errors.Is(err, fs.ErrPermission) { // such a user can only ask, and for that the answer is the same
		return bootDisabled, nil
	}
	for _, other := range d.followers(install, o) {
		if boot, err := d.boot(ctx, other, o, via); err != nil || boot != bootDisabled && boot != bootStatic {
			return bootLeftover, err
		}
	}
	return bootDisabled, err
}

// disable removes the lasting links of a unit and its followers, and then any that would last until reboot.
func (d Systemd) disable(ctx context.Context, unit string, o Options) error {
	install, _ := d.installSection(unit) // systemctl says what is wrong with the file
	// systemctl cannot be told to pass over a unit in Also, so the spared ones get their links back.
	links := map[string]string{}
	for _, other := range install["Also"] {
		if o.spared != nil && o.spared(other) {
			for _, link := range d.glob("/etc/systemd/system/*.*/" + other) {
				links[link], _ = os.Readlink(link)
			}
		}
	}
	err := d.run(ctx, "systemctl", "disable", unit)
	if err == nil {
		if boot, _ := d.boot(ctx, unit, o, nil); boot == bootLeftover {
			err = d.run(ctx, "systemctl", "disable", "--runtime", unit)
		}
	}
	ctx = alter.Unseen(ctx) // they end as they were
	for link, target := range links {
		if _, gone := os.Lstat(link); gone != nil {
			err = errors.Join(err, hostfs.MkdirAll(ctx, path.Dir(link), 0o755), hostfs.NewSymlink(ctx, target, link))
		}
	}
	return err
}

// isEnabled returns the verdict of is-enabled and the word that it prints. Its
// exit status is the same for "disabled" as for a systemd that does not answer.
func (d Systemd) isEnabled(ctx context.Context, unit string) (yes bool, answer string, err error) {
	out, err := d.output(ctx, "systemctl", "is-enabled", unit)
	if exit, ok := errors.AsType[*shell.ExitError](err); ok {
		noFile := strings.Contains(exit.Stderr, "unit file state") && strings.Contains(exit.Stderr, "No such file")
		if answer = strings.TrimSpace(exit.Stdout); answer != "" || noFile {
			return false, answer, nil
		}
	}
	return err == nil, strings.TrimSpace(out), err
}
