package timezone

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

const (
	localtime = "/etc/localtime"
	nameFile  = "/etc/timezone"
	clockFile = "/etc/sysconfig/clock"
	adjtime   = "/etc/adjtime"
	zoneinfo  = "/usr/share/zoneinfo/"
)

// zone is the name of a time zone.
type zone string

// Decode implements [arg.Decoder].
func (z *zone) Decode(v data.Value) error {
	text, _ := v.(string)
	if !filepath.IsLocal(text) || strings.ContainsAny(text, "\"$`\\ ") || shell.CheckOperands("", text) != nil {
		return fmt.Errorf("must be a time zone such as Europe/Paris, not %s", data.Repr(v))
	}
	*z = zone(text)
	return nil
}

func (z zone) rules(env *module.Env) (string, error) {
	path := env.SystemPath(zoneinfo) + string(z)
	rules, err := hostfs.ReadIfAny(path)
	if err != nil && !hostfs.IsDir(path) {
		return "", err
	}
	if !strings.HasPrefix(rules, "TZif") {
		return "", state.Lacks("the host has no time zone %s", z)
	}
	return rules, nil
}

// InUse compares rules and not names, so that UTC and Etc/UTC are one zone.
func (z zone) InUse(env *module.Env) (bool, error) {
	want, err := z.rules(env)
	if err != nil {
		return false, err
	}
	have, err := hostfs.ReadIfAny(env.SystemPath(localtime))
	return have == want, err
}

// planUse adds the steps that make it the host's time zone.
// The link comes last, since it is what the next run goes by.
func (z zone) planUse(env *module.Env, p *state.Plan) error {
	if _, err := z.rules(env); err != nil {
		return err
	}
	path, edit := env.SystemPath(nameFile), func(string) string { return string(z) + "\n" }
	if family := env.Grains.Text("os_family"); family != "Debian" && family != "Gentoo" && !hostfs.IsFile(path) {
		path, edit = env.SystemPath(clockFile), z.inClockFile
	}
	before, err := hostfs.ReadIfAny(path)
	if err != nil {
		return err
	}
	if after := edit(before); after != before {
		p.Add("write "+path, func(ctx context.Context) error { return hostfs.WriteText(ctx, path, after) })
	}
	p.Add("set the time zone to "+string(z), func(ctx context.Context) error {
		if env.RunsSystemd() {
			// Only so that a running timedated hears of it: the link below is what counts, and needs no D-Bus.
			_, _ = shell.Output(ctx, "timedatectl", "set-timezone", string(z))
		}
		return hostfs.Symlink(ctx, env.SystemPath(zoneinfo)+string(z), env.SystemPath(localtime), hostfs.Perms{})
	}).Reports("timezone", string(z))
	return nil
}

// edited returns the files that are read and written back.
func edited(env *module.Env) []string {
	return []string{env.SystemPath(nameFile), env.SystemPath(clockFile), env.SystemPath(adjtime)}
}

func (z zone) inClockFile(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if name, _, _ := strings.Cut(line, "="); name == "ZONE" || name == "TIMEZONE" {
			lines[i] = name + `="` + string(z) + `"`
		}
	}
	return strings.Join(lines, "\n")
}
