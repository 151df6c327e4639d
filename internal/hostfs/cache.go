package hostfs

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/xssh/xssh/internal/module"
)

// CachePath returns a path in this host's cache: the cachedir setting, or a
// personal folder if that is the default and the user is not root.
func CachePath(env *module.Env, names ...string) string {
	const systemWide = "/var/cache/salt/minion"
	root := cmp.Or(env.Opts.Text("cachedir"), systemWide)
	if personal, err := os.UserCacheDir(); err == nil && root == systemWide && os.Geteuid() != 0 {
		root = filepath.Join(personal, "xssh")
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
