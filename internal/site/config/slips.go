package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
)

// mattering lists the settings that decide what is done to which host. Any key may stand in a config,
// for Salt's daemons or for config.get, so only one that is a slip away from these is refused.
var mattering = []string{
	"age_keydir", "allow_undefined", "backup_mode", "ca_bundle", "cachedir", "cmd_safe", "decrypt_pillar", "decrypt_pillar_default",
	"decrypt_pillar_delimiter", "decrypt_pillar_renderers", "default_include", "default_top", "disabled_requisites", "env_order",
	"environment", "exclude_ext_pillar", "ext_inventory", "ext_pillar", "ext_pillar_first", "extension_modules", "failhard",
	"file_ignore_glob", "file_ignore_regex", "file_roots", "fileserver_backend", "fileserver_followsymlinks",
	"fileserver_ignoresymlinks", "gitfs_base", "gitfs_remotes", "gitfs_root", "gpg_decrypt_must_succeed", "gpg_keydir", "grains",
	"hash_type", "id", "ignore_host_keys", "include", "jinja_env", "jinja_lstrip_blocks", "jinja_sls_env", "jinja_trim_blocks",
	"job_cache", "keep_jobs", "keep_jobs_seconds", "keep_jobs_size",
	"known_hosts_file", "lock_saltenv", "master_tops", "master_tops_first", "mine_functions", "module_dirs", "no_host_keys",
	"no_proxy", "nodegroups", "obfuscate_templates", "pillar", "pillar_includes_override_sls", "pillar_merge_lists", "pillar_opts",
	"pillar_raise_on_missing", "pillar_roots", "pillar_safe_render_error", "pillar_source_merging_strategy", "pillarenv",
	"pillarenv_from_saltenv", "pki_dir", "proxy_host", "proxy_password", "proxy_port", "proxy_username", "rand_thin_dir", "runner_dirs",
	"raw_shell", "renderer", "root_dir", "roster", "roster_defaults", "roster_dir", "roster_domain", "roster_file", "salt_python",
	"saltenv", "source_timeout", "ssh_askpass", "ssh_config_file", "ssh_grains", "ssh_identities_only", "ssh_keepalive",
	"ssh_keepalive_count_max", "ssh_keepalive_interval", "ssh_key_deploy", "ssh_known_hosts_file", "ssh_list_nodegroups",
	"ssh_log_file", "ssh_max_procs", "ssh_merge_pillar", "ssh_minion_opts", "ssh_options", "ssh_passwd", "ssh_port", "ssh_priv",
	"ssh_priv_passwd", "ssh_remote_port_forwards", "ssh_run_pre_flight", "ssh_sudo", "ssh_sudo_user", "ssh_timeout",
	"ssh_update_roster", "ssh_use_home_key", "ssh_user", "ssh_wipe", "state_auto_order", "state_queue", "state_top",
	"state_top_saltenv", "strict", "test", "timeout", "top_file_merging_strategy", "verify_ssl",
	"age_recipients", "gpg_recipients", "no_decrypt", "pass_dir", "pass_gnupghome", "pass_strict_fetch", "pass_variable_prefix",
	"git_pillar_base", "git_pillar_branch", "git_pillar_env", "git_pillar_fallback", "git_pillar_includes", "git_pillar_refspecs", "git_pillar_root",
	"gitfs_disable_saltenv_mapping", "gitfs_fallback", "gitfs_mountpoint", "gitfs_ref_types", "gitfs_refspecs", "gitfs_saltenv",
	"gitfs_saltenv_blacklist", "gitfs_saltenv_whitelist",
	"guard_login_timeout", "undo_max_size", "undoable",
}

// CheckKey returns an error for a config key that is one slip away from one that matters.
func CheckKey(key string) error {
	// These are words of their own, though a letter away from test.
	if slices.Contains([]string{"dest", "rest", "text"}, key) {
		return nil
	}
	if meant := diag.Slip(key, slices.Concat(mattering, unsupported)); meant != "" {
		return diag.Misspelt("setting", key, meant)
	}
	return nil
}

func (c *Config) refuseSlips() error {
	var errs []error
	for _, key := range c.given.Keys() {
		if err := CheckKey(data.Str(key)); err != nil {
			errs = append(errs, &diag.Error{Pos: c.Pos(data.Str(key)), Err: err})
		}
	}
	return errors.Join(errs...)
}

// CheckPillarRoots refuses roots that were set and of which none exists, since every host would silently get its defaults.
func (c *Config) CheckPillarRoots() error {
	var all []string
	for _, value := range c.given.Map("pillar_roots").All() {
		var roots []string
		_ = arg.Decode(&roots, value) // a bad value is reported when the roots are opened
		all = append(all, roots...)
	}
	exists := func(root string) bool {
		root, _ = filepath.Abs(root)
		_, err := os.Stat(root)
		found, _ := glob.Files("/", strings.ReplaceAll(root, "__env__", "*"))
		return err == nil || len(found) > 0
	}
	if len(all) == 0 || slices.ContainsFunc(all, exists) {
		return nil
	}
	hint := ""
	if !filepath.IsAbs(all[0]) {
		hint = "; a relative path counts from the current folder"
	}
	return diag.Errorf(c.Pos("pillar_roots"), "none of the folders in pillar_roots exists: %s%s", strings.Join(all, ", "), hint)
}
