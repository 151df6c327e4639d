package timezone

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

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
