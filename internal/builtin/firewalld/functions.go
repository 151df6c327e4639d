package firewalld

import (
	"context"
	"os"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	permanent := setArgs{Permanent: true}
	module.Register("firewalld.default_zone", module.ReadsHost, struct{}{}, defaultZone)
	module.Register("firewalld.get_zones", module.ReadsHost, permanent, getZones)
	module.Register("firewalld.get_services", module.ReadsHost, permanent, getServices)
	module.Register("firewalld.list_services", module.ReadsHost, zoneArgs{setArgs: permanent}, listServices)
	module.Register("firewalld.list_ports", module.ReadsHost, zoneArgs{setArgs: permanent}, listPorts)
	module.Register("firewalld.reload_rules", module.ChangesHost, struct{}{}, reload)
}

// run runs firewall-cmd.
func run(ctx context.Context, args ...string) (string, error) {
	const notRunning = 252
	printed, err := shell.Output(ctx, append([]string{"firewall-cmd"}, args...)...)
	if shell.Exited(err, notRunning) != nil {
		err = state.Lacks("firewalld is not running")
	}
	return strings.TrimSpace(printed), err
}

// ask runs a query, to which firewall-cmd answers by its exit status.
func ask(ctx context.Context, args ...string) (bool, error) {
	printed, err := run(ctx, args...)
	if printed == "no" {
		return false, nil
	}
	return err == nil, err
}

// defaultZone returns the zone of whatever is bound to no other.
func defaultZone(ctx context.Context, _ *module.Env, _ struct{}) (string, error) {
	return run(ctx, "--get-default-zone")
}

// reload puts the permanent configuration in force.
func reload(ctx context.Context, env *module.Env, _ struct{}) (string, error) {
	ctx, unlock := hostfs.Lock(ctx, reloadMark(env))
	defer unlock()
	printed, err := run(ctx, "--reload")
	if err != nil {
		return printed, err
	}
	return printed, os.RemoveAll(reloadMark(env))
}

type setArgs struct {
	Permanent bool `arg:"permanent"` // Read the permanent configuration, and not the running one; true unless given.
}

func (a setArgs) words(ctx context.Context, args ...string) ([]string, error) {
	if a.Permanent {
		args = append([]string{"--permanent"}, args...)
	}
	printed, err := run(ctx, args...)
	return strings.Fields(printed), err
}

// getZones returns the names of the zones.
func getZones(ctx context.Context, _ *module.Env, a setArgs) ([]string, error) {
	return a.words(ctx, "--get-zones")
}

// getServices returns the names of the services that firewalld knows.
func getServices(ctx context.Context, _ *module.Env, a setArgs) ([]string, error) {
	return a.words(ctx, "--get-services")
}

type zoneArgs struct {
	Zone string `arg:"zone"` // The zone; the default one unless given.
	setArgs
}

// listServices returns the services that a zone lets in.
func listServices(ctx context.Context, _ *module.Env, a zoneArgs) ([]string, error) {
	return a.words(ctx, "--zone="+a.Zone, "--list-services")
}

// listPorts returns the ports that a zone has open.
func listPorts(ctx context.Context, _ *module.Env, a zoneArgs) ([]string, error) {
	return a.words(ctx, "--zone="+a.Zone, "--list-ports")
}
