package timezone

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("timezone.get_zone", module.ReadsHost, struct{}{}, getZone, module.Harmless)
	module.Register("timezone.get_zonecode", module.ReadsHost, struct{}{}, getZoneCode)
	module.Register("timezone.get_offset", module.ReadsHost, struct{}{}, getOffset)
	module.Register("timezone.get_hwclock", module.ReadsHost, struct{}{}, getClock)
	module.Register("timezone.zone_compare", module.ReadsHost, zoneArgs{}, compareZone)
	module.Register("timezone.set_zone", module.ChangesHost, zoneArgs{}, setZone)
	module.Register("timezone.set_hwclock", module.ChangesHost, clockArgs{}, setClock)
}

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
		if hasSystemd(env) {
			// Only so that a running timedated hears of it: the link below is what counts, and needs no D-Bus.
			_, _ = shell.Output(ctx, "timedatectl", "set-timezone", string(z))
		}
		return hostfs.Symlink(ctx, env.SystemPath(zoneinfo)+string(z), env.SystemPath(localtime), hostfs.Perms{})
	}).Reports("timezone", string(z))
	return nil
}

func hasSystemd(env *module.Env) bool { return hostfs.IsDir(env.SystemPath("/run/systemd/system")) }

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

// clockIsLocal reports whether the hardware clock keeps local time.
func clockIsLocal(env *module.Env) (bool, error) {
	text, err := hostfs.ReadIfAny(env.SystemPath(adjtime))
	return strings.Contains(textedit.Ended(text), "\nLOCAL\n"), err
}

// setClockMode says whether the hardware clock keeps local time or UTC.
func setClockMode(ctx context.Context, env *module.Env, local bool) error {
	if hasSystemd(env) {
		_, err := shell.Output(ctx, "timedatectl", "set-local-rtc", fmt.Sprint(local))
		return err
	}
	text, err := hostfs.ReadIfAny(env.SystemPath(adjtime))
	if err != nil {
		return err
	}
	return hostfs.WriteText(ctx, env.SystemPath(adjtime), withClockMode(text, local))
}

// withClockMode returns an adjtime file that keeps the drift that was measured.
func withClockMode(text string, local bool) string {
	lines := strings.Split(text, "\n")
	if len(lines) < 3 {
		lines = []string{"0.0 0 0.0", "0"}
	}
	mode := "UTC"
	if local {
		mode = "LOCAL"
	}
	return lines[0] + "\n" + lines[1] + "\n" + mode + "\n"
}

// getZone returns the name of the host's time zone.
func getZone(_ context.Context, env *module.Env, _ struct{}) (string, error) {
	target, err := os.Readlink(env.SystemPath(localtime))
	if _, name, ok := strings.Cut(target, "zoneinfo/"); ok {
		return name, nil
	}
	if errors.Is(err, os.ErrNotExist) {
		return "UTC", nil
	}
	name, err := hostfs.ReadIfAny(env.SystemPath(nameFile))
	if name = strings.TrimSpace(name); name == "" && err == nil {
		err = errors.New("neither /etc/localtime nor /etc/timezone names a zone")
	}
	return name, err
}

func date(ctx context.Context, format string) (string, error) {
	printed, err := shell.Output(ctx, "date", format)
	return strings.TrimSpace(printed), err
}

// getZoneCode returns the time zone's abbreviation, such as CET.
func getZoneCode(ctx context.Context, _ *module.Env, _ struct{}) (string, error) {
	return date(ctx, "+%Z")
}

// getOffset returns the distance from UTC, such as +0100.
func getOffset(ctx context.Context, _ *module.Env, _ struct{}) (string, error) {
	return date(ctx, "+%z")
}

// getClock returns what the hardware clock keeps: UTC or localtime.
func getClock(_ context.Context, env *module.Env, _ struct{}) (string, error) {
	local, err := clockIsLocal(env)
	if local {
		return "localtime", err
	}
	return "UTC", err
}

type zoneArgs struct {
	Zone zone `arg:"timezone,required"` // The time zone, such as Europe/Paris.
}

// compareZone reports whether the host uses a time zone.
func compareZone(_ context.Context, env *module.Env, a zoneArgs) (bool, error) {
	return a.Zone.InUse(env)
}

// setZone sets the host's time zone.
func setZone(ctx context.Context, env *module.Env, a zoneArgs) (bool, error) {
	ctx, unlock := hostfs.Lock(ctx, edited(env)...)
	defer unlock()
	p := new(state.Plan)
	if err := a.Zone.planUse(env, p); err != nil {
		return false, err
	}
	return true, p.Do(ctx)
}

type clockArgs struct {
	Clock string `arg:"clock,required"` // UTC or localtime.
}

// setClock says what the hardware clock keeps.
func setClock(ctx context.Context, env *module.Env, a clockArgs) (bool, error) {
	if a.Clock != "localtime" && !strings.EqualFold(a.Clock, "UTC") {
		return false, fmt.Errorf("the clock must be UTC or localtime, not %q", a.Clock)
	}
	ctx, unlock := hostfs.Lock(ctx, edited(env)...)
	defer unlock()
	return true, setClockMode(ctx, env, a.Clock == "localtime")
}
