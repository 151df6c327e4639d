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
	module.Register("timezone.get_zone", module.ReadsHost, struct{}{}, getZone)
	module.Register("timezone.get_zonecode", module.ReadsHost, struct{}{}, getZoneCode)
	module.Register("timezone.get_offset", module.ReadsHost, struct{}{}, getOffset)
	module.Register("timezone.get_hwclock", module.ReadsHost, struct{}{}, getClock)
	module.Register("timezone.zone_compare", module.ReadsHost, zoneArgs{}, compareZone)
	module.Register("timezone.set_zone", module.ChangesHost, zoneArgs{}, setZone)
	module.Register("timezone.set_hwclock", module.ChangesHost, clockArgs{}, setClock)
}

const (
	localtime = "/etc/localtime"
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

func (z zone) rules() (string, error) {
	rules, _ := hostfs.ReadText(zoneinfo + string(z))
	if !strings.HasPrefix(rules, "TZif") {
		return "", state.Lacks("the host has no time zone %s", z)
	}
	return rules, nil
}

// InUse compares rules and not names, so that UTC and Etc/UTC are one zone.
func (z zone) InUse() (bool, error) {
	want, err := z.rules()
	if err != nil {
		return false, err
	}
	have, err := hostfs.ReadIfAny(localtime)
	return have == want, err
}

// Use makes it the host's time zone.
func (z zone) Use(ctx context.Context, env *module.Env) error {
	if _, err := z.rules(); err != nil {
		return err
	}
	if hostfs.IsDir("/run/systemd/system") {
		// Only so that a running timedated hears of it: the link below is what counts, and needs no D-Bus.
		_, _ = shell.Output(ctx, "timedatectl", "set-timezone", string(z))
	}
	if err := hostfs.Symlink(zoneinfo+string(z), localtime, hostfs.Perms{}); err != nil {
		return err
	}
	if family := env.Grains.Text("os_family"); family == "Debian" || family == "Gentoo" || hostfs.IsFile("/etc/timezone") {
		return hostfs.WriteText("/etc/timezone", string(z)+"\n")
	}
	const clock = "/etc/sysconfig/clock"
	before, err := hostfs.ReadIfAny(clock)
	if err != nil {
		return err
	}
	if after := z.inClockFile(before); after != before {
		return hostfs.WriteText(clock, after)
	}
	return nil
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
func clockIsLocal() (bool, error) {
	text, err := hostfs.ReadIfAny(adjtime)
	return strings.Contains(textedit.Ended(text), "\nLOCAL\n"), err
}

// SetClock says whether the hardware clock keeps local time or UTC.
func SetClock(ctx context.Context, local bool) error {
	if hostfs.IsDir("/run/systemd/system") {
		_, err := shell.Output(ctx, "timedatectl", "set-local-rtc", fmt.Sprint(local))
		return err
	}
	text, err := hostfs.ReadIfAny(adjtime)
	if err != nil {
		return err
	}
	return hostfs.WriteText(adjtime, withClockMode(text, local))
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
func getZone(context.Context, *module.Env, struct{}) (string, error) {
	target, err := os.Readlink(localtime)
	if _, name, ok := strings.Cut(target, "zoneinfo/"); ok {
		return name, nil
	}
	if errors.Is(err, os.ErrNotExist) {
		return "UTC", nil
	}
	name, err := hostfs.ReadIfAny("/etc/timezone")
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
func getClock(context.Context, *module.Env, struct{}) (string, error) {
	local, err := clockIsLocal()
	if local {
		return "localtime", err
	}
	return "UTC", err
}

type zoneArgs struct {
	Zone zone `arg:"timezone,required"` // The time zone, such as Europe/Paris.
}

// compareZone reports whether the host uses a time zone.
func compareZone(_ context.Context, _ *module.Env, a zoneArgs) (bool, error) { return a.Zone.InUse() }

// setZone sets the host's time zone.
func setZone(ctx context.Context, env *module.Env, a zoneArgs) (bool, error) {
	return true, a.Zone.Use(ctx, env)
}

type clockArgs struct {
	Clock string `arg:"clock,required"` // UTC or localtime.
}

// setClock says what the hardware clock keeps.
func setClock(ctx context.Context, _ *module.Env, a clockArgs) (bool, error) {
	if a.Clock != "localtime" && !strings.EqualFold(a.Clock, "UTC") {
		return false, fmt.Errorf("the clock must be UTC or localtime, not %q", a.Clock)
	}
	return true, SetClock(ctx, a.Clock == "localtime")
}
