package firewalld

import (
	"context"

	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// A rollback puts back firewalld's files, and then has it load them if the zones in force are not the old ones.
const zonesSetting, program = "zones of", "firewalld"

func init() {
	state.RegisterSetting(zonesSetting, state.Setting{
		Read: readZones, Resume: reloadZones, Volatile: true,
		Restore: func(context.Context, *module.Env, string, string) error { return nil },
		Firewalls: func() []string {
			if shell.Which("firewall-cmd") == "" {
				return nil
			}
			return []string{program}
		},
	})
}

func beforeChange(ctx context.Context, env *module.Env) error {
	if err := state.BeforeSetting(ctx, zonesSetting, program); err != nil {
		return err
	}
	return alter.Before(ctx, alter.Tree, env.SystemPath("/etc/firewalld"))
}

func readZones(ctx context.Context, _ *module.Env, _ string) (string, error) {
	return run(ctx, "--list-all-zones")
}

func reloadZones(ctx context.Context, env *module.Env, name, was string) (*state.Plan, error) {
	p := new(state.Plan)
	now, err := readZones(ctx, env, name)
	if err == nil && now != was {
		p.Add("reload firewalld", func(ctx context.Context) error {
			_, err := reload(ctx, env, struct{}{})
			return err
		}).Reports("reloaded", true)
	}
	return p, err
}
