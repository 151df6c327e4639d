package controller

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/roster"
)

// As in Salt, a host's templates do not see the master config, which may hold
// credentials. These keys of it steer rendering and running, and so do apply.
var (
	sentToHost = strings.Fields(`
		test failhard state_auto_order state_aggregate use_superseded backup_mode hash_type
		renderer jinja_env jinja_sls_env jinja_trim_blocks jinja_lstrip_blocks allow_undefined
		nodegroups inventory_groups pillar_merge_lists pillar_source_merging_strategy pillar_raise_on_missing no_decrypt`)
	keptOnController = []string{"file_roots", "module_dirs", "extension_modules", "gpg_", "age_", "yaml_"}
)

// hostOpts returns the options of the runner.
func (c *Controller) hostOpts(host *roster.Host) *data.Map {
	master := c.site.Config.Opts
	opts := master.Copy()
	if !c.site.Config.Masterless {
		opts = config.HostDefaults()
		// Formulas tell salt-ssh from salt-call by this.
		opts.Set("__master_opts__", data.NewMap("__cli", "salt-ssh"))
		for _, key := range sentToHost {
			if value, ok := master.Lookup(key); ok {
				opts.Set(key, value)
			}
		}
		opts.Update(host.MinionOpts())
	}
	opts.Set("id", host.ID)
	opts.Delete("grains")
	fixed := host.Grains()
	if fixed.Delete("id"); fixed.Len() > 0 {
		opts.Set(grains.FixedKey, data.NewList(fixed.Keys()...))
	}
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
