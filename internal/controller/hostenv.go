package controller

import (
	"context"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/inventory"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/session"
	"github.com/xssh/xssh/internal/site/config"
)

// As in Salt, a host's templates do not see the master config, which may hold
// credentials. These keys of it steer rendering and running, and so do apply.
var (
	sentToHost = strings.Fields(`
		test failhard state_auto_order state_aggregate use_superseded backup_mode hash_type
		renderer jinja_env jinja_sls_env jinja_trim_blocks jinja_lstrip_blocks allow_undefined
		nodegroups inventory_groups pillar_merge_lists pillar_source_merging_strategy pillar_raise_on_missing`)
	keptOnController = []string{"file_roots", "module_dirs", "extension_modules", "gpg_", "age_", "yaml_"}
)

// hostOpts returns the options of the runner.
func (r *Run) hostOpts(host *inventory.Host) *data.Map {
	master := r.site.Config.Opts
	opts := master.Copy()
	if !r.site.Config.Masterless {
		opts = config.HostDefaults()
		// Formulas tell salt-ssh from salt-call by this.
		opts.Set("__master_opts__", data.NewMap("__cli", "salt-ssh"))
		for _, key := range sentToHost {
			if value, ok := master.Lookup(key); ok {
				opts.Set(key, value)
			}
		}
		opts.Update(host.MinionOpts)
	}
	opts.Set("id", host.ID)
	opts.Delete("grains")
	return opts
}

// renderOpts returns the options that a host's SLS files see: the runner's,
// taken from master where they are the same, since that copy is the host's own.
func renderOpts(master, runner, minionOpts *data.Map) *data.Map {
	opts := master.Copy()
	for _, key := range master.Keys() {
		if !runner.Has(key) && !isKeptOnController(data.Str(key)) {
			opts.Delete(key)
		}
	}
	for key, value := range runner.All() {
		if !master.IsLazy(key) || minionOpts.Has(key) {
			opts.Set(key, data.Clone(value))
		}
	}
	if runner.Has("__master_opts__") {
		opts.Set("__master_opts__", master)
	}
	return opts
}

func isKeptOnController(key string) bool {
	for _, prefix := range keptOnController {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return key == "grains"
}

func (r *Run) setup(host *inventory.Host, target data.Target, pillar, opts *data.Map) session.Setup {
	target.Grains = host.GrainOverlay()
	askMine := func(ctx context.Context, _ string, args arg.List) (data.Value, error) {
		return r.mineGet(ctx, host.ID, args, true)
	}
	return session.Setup{Target: target, Pillar: pillar, Opts: opts, Test: data.Truth(opts.Get("test")), Files: r.hostFiles(), Mine: askMine}
}

func (r *Run) hostFiles() fileserver.Files {
	if r.site.Config.Masterless {
		return r.site.Files
	}
	return r.site.HostFiles
}

// scope is the arguments that change what a host's templates see.
type scope struct {
	Pillar    *data.Map           `arg:"pillar,keyword"`    // Data to merge over the pillar.
	Saltenv   arg.Opt[string]     `arg:"saltenv,keyword"`   // The environment to take files from.
	Pillarenv arg.Opt[data.Value] `arg:"pillarenv,keyword"` // The only environment to take pillar from.
	_         struct{}            `unsupported:"pillar_enc,localconfig"`
}

func (s scope) applyTo(t data.Target, hosts *inventory.Inventory) (data.Target, error) {
	if s.Saltenv.Set {
		if err := hosts.ChooseSaltenv(&t, s.Saltenv.Value); err != nil {
			return t, err
		}
	}
	if s.Pillarenv.Set {
		t.Pillarenv = ""
		return t, arg.Decode(&t.Pillarenv, s.Pillarenv.Value)
	}
	return t, nil
}

// asksForDryRun reports whether a grain or the pillar sets test, which holds unless the command line says otherwise.
func asksForDryRun(grains, pillar *data.Map) bool {
	for _, source := range []data.Value{grains, pillar, pillar.Map("master")} {
		if value, ok := nested.Step(source, "test"); ok {
			return value == true
		}
	}
	return false
}
