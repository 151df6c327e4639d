package config

import (
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/builtin/sdb"
)

// unsupported lists the settings that would change a result and that xssh does not honour.
var unsupported = []string{
	"cmd_blacklist_glob", "cmd_whitelist_glob", "disable_modules", "whitelist_modules", "providers",
	"module_executors", "global_state_conditions", "snapper_states",
	"renderer_blacklist", "renderer_whitelist", "states_dirs", "grains_dirs", "render_dirs", "matcher_dirs",
	"extmod_whitelist", "extmod_blacklist", "grains_blacklist", "sudo_user", "grains_deep_merge",
	"id_function", "append_domain", "minion_id_lowercase", "minion_id_remove_domain",
}

// Unsupported returns the keys of opts that would change a result and that xssh does not honour.
func Unsupported(opts *data.Map) []string {
	var keys []string
	for _, key := range unsupported {
		if data.Truth(opts.Get(key)) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *Config) refuseUnsupported() error {
	var errs []error
	for _, key := range Unsupported(c.Opts) {
		errs = append(errs, diag.Errorf(c.Pos(key), "xssh does not support the setting %s, which would change the result", key))
	}
	return errors.Join(append(errs, c.checkBackends())...)
}

// checkShapes catches the settings that would otherwise read as empty, or as true, if mistyped.
func (c *Config) checkShapes() error {
	var errs []error
	for _, key := range []string{"file_roots", "pillar_roots", "nodegroups", "ssh_list_nodegroups", "grains", "mine_functions"} {
		var shape *data.Map
		if value := c.Opts.Get(key); data.Truth(value) && !sdb.IsURI(value) {
			if err := arg.Decode(&shape, value); err != nil {
				errs = append(errs, diag.Errorf(c.Pos(key), "%s %w", key, err))
			}
		}
	}
	for _, key := range []string{"test", "failhard", "ignore_host_keys", "no_host_keys", "ssh_sudo", "ssh_wipe", "pillar_merge_lists", "ext_pillar_first", "master_tops_first", "pillar_opts"} {
		if text, ok := c.Opts.Get(key).(string); ok && !sdb.IsURI(text) {
			errs = append(errs, diag.Errorf(c.Pos(key), "%s must be True or False without quotes, not %q", key, text))
		}
	}
	return errors.Join(errs...)
}
