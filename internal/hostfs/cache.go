package hostfs

import (
	"os"
	"path/filepath"

	"github.com/xssh/xssh/internal/module"
)

// CachePath returns a path in this host's cache: the cachedir setting, or without one Salt's for root and a personal one for others.
func CachePath(env *module.Env, names ...string) string {
	root := env.Opts.Text("cachedir")
	if root == "" {
		root = "/var/cache/salt/minion"
		if personal, err := os.UserCacheDir(); err == nil && os.Geteuid() != 0 {
			root = filepath.Join(personal, "xssh")
		}
	}
	return filepath.Join(root, filepath.Join("/", filepath.Join(names...)))
}

// CacheDir is CachePath for a folder, which it creates, for this user's eyes only.
func CacheDir(env *module.Env, names ...string) (string, error) {
	if err := os.MkdirAll(CachePath(env), 0o755); err != nil {
		return "", err
	}
	folder := CachePath(env, names...)
	return folder, os.MkdirAll(folder, 0o700)
}
