package module

import (
	"cmp"
	"os"
	"path/filepath"
)

// CachePath returns a path in this host's cache: the cachedir setting, or a
// personal folder if that is the default and the user is not root.
func (e *Env) CachePath(names ...string) string {
	const systemWide = "/var/cache/salt/minion"
	root := cmp.Or(e.Opts.Text("cachedir"), systemWide)
	if personal, err := os.UserCacheDir(); err == nil && root == systemWide && os.Geteuid() != 0 {
		root = filepath.Join(personal, "xssh")
	}
	return filepath.Join(root, filepath.Join("/", filepath.Join(names...)))
}

// CacheDir is CachePath for a folder, which it creates, for this user's eyes only.
func (e *Env) CacheDir(names ...string) (string, error) {
	if err := os.MkdirAll(e.CachePath(), 0o755); err != nil {
		return "", err
	}
	dir := e.CachePath(names...)
	return dir, os.MkdirAll(dir, 0o700)
}
