package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// DefaultDir is the config folder unless a flag, the Saltfile or SALT_CONFIG_DIR names another.
const DefaultDir = "/etc/salt"

// HostDefaults returns the options that a host's templates see if nothing is configured.
func HostDefaults() *data.Map {
	return data.NewMap(
		"__cli", "salt-call", "__role", "minion", "file_client", "local", "local", true,
		"master", "salt", "user", "root", "test", false, "failhard", false,
		"saltenv", nil, "pillarenv", nil, "renderer", "jinja|yaml", "hash_type", "sha256", "backup_mode", "",
		"state_auto_order", true, "state_aggregate", false,
		"pillar_merge_lists", false, "pillar_source_merging_strategy", "smart", "pillar_raise_on_missing", false,
		"cachedir", "/var/cache/salt/minion", "config_dir", DefaultDir, "conf_file", DefaultDir+"/minion",
	)
}

func defaults(masterless bool) *data.Map {
	opts := HostDefaults()
	if !masterless {
		opts.Update(data.NewMap("__cli", "salt-ssh", "__role", "master", "roster", "flat", "ssh_timeout", 60, "timeout", 5))
		opts.Delete("master")
		opts.Delete("local")
	}
	opts.Update(data.NewMap(
		"root_dir", "/",
		"file_roots", data.NewMap("base", []string{"/srv/salt", "/srv/spm/salt"}),
		"pillar_roots", data.NewMap("base", []string{"/srv/pillar", "/srv/spm/pillar"}),
		"fileserver_backend", []string{"roots"},
		"state_top", "top.sls", "top_file_merging_strategy", "merge", "default_top", "base",
		"master_tops", new(data.Map), "ext_pillar", new(data.List), "nodegroups", new(data.Map),
		"module_dirs", new(data.List), "pillar_opts", false, "ext_pillar_first", false,
	))
	return opts
}

// placePaths works out the paths that depend on root_dir, the config folder and the user.
func (c *Config) placePaths(given *data.Map) error {
	root, err := filepath.Abs(hostfs.Expand(c.Opts.Text("root_dir")))
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return err
	}
	role := fileName(c.Masterless)
	place := func(key, system, personal string) {
		path := hostfs.Expand(given.Text(key))
		switch {
		case path == "" && root == "/" && os.Geteuid() != 0 && personal != "":
			path = personal
		case path == "":
			path = system
		}
		if !strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/") {
			path = filepath.Join(root, path)
		}
		c.Opts.Set(key, path)
	}
	place("cachedir", "/var/cache/salt/"+role, personalCache(dir))
	place("pki_dir", "/etc/salt/pki/"+role, hostfs.Expand("~/.salt/pki/"+role))
	place("extension_modules", filepath.Join(c.Opts.Text("cachedir"), "extmods"), "")
	c.Opts.Update(data.NewMap("root_dir", root, "config_dir", dir, "conf_file", filepath.Join(dir, role)))
	if !c.Masterless && c.Opts.Text("roster_file") == "" {
		c.Opts.Set("roster_file", filepath.Join(c.Dir, "roster"))
	}
	return nil
}

// personalCache is apart for each config folder, since two fleets may use the same host ids.
func personalCache(configDir string) string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	sum := sha256.Sum256([]byte(configDir))
	return filepath.Join(base, "xssh", "sites", fmt.Sprintf("%x", sum[:6]))
}

// CachePath returns the place of one kind of thing that xssh keeps in the cachedir, apart from what Salt keeps there.
func (c *Config) CachePath(names ...string) string {
	return filepath.Join(c.Opts.Text("cachedir"), "xssh", filepath.Join(names...))
}

// DefaultKeyFile returns where salt-ssh keeps its key.
func (c *Config) DefaultKeyFile() string {
	return filepath.Join(c.Opts.Text("pki_dir"), "ssh", "salt-ssh.rsa")
}
