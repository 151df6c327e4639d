package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
)

// treePaths are the settings that name what a site reads. The sources of hosts, tops and pillar move their own.
var treePaths = strings.Fields(`file_roots pillar_roots module_dirs runner_dirs extension_modules roster_file roster_dir ssh_config_file ssh_known_hosts_file`)

// relocate points the settings at the copy of the work tree.
func (c *Config) relocate(move relocate.Move) {
	if move == (relocate.Move{}) {
		return
	}
	for _, opts := range []*data.Map{c.Opts, c.given} {
		for _, key := range treePaths {
			if value, ok := opts.Lookup(key); ok {
				opts.Set(key, relocate.InTexts(value, move.Path))
			}
		}
	}
	// git keeps no empty folder, and a root is none the worse for being one.
	relocate.InTexts(c.Opts.Get("pillar_roots"), func(root string) string {
		if hostfs.Within(root, move.Copy) && hostfs.IsDir(move.Restore(root)) {
			_ = os.MkdirAll(root, 0o700) // if it is still missing, that is reported
		}
		return root
	})
	// Keys are seldom committed.
	for _, cipher := range []string{"gpg", "age"} {
		usual := filepath.Join(c.Opts.Text("config_dir"), cipher+"keys")
		if _, err := os.Stat(usual); err != nil && c.Opts.Text(cipher+"_keydir") == "" && hostfs.IsDir(move.Restore(usual)) {
			c.Opts.Set(cipher+"_keydir", move.Restore(usual))
		}
	}
	move.Store(c.Opts)
}

// movedPattern moves an include that leads out of its folder, and so perhaps into the work tree, or out of the copy.
func movedPattern(move relocate.Move, dir, pattern string) string {
	switch {
	case move == (relocate.Move{}) || filepath.IsLocal(pattern):
		return pattern
	case !filepath.IsAbs(pattern):
		pattern, _ = filepath.Abs(filepath.Join(move.Restore(dir), pattern)) // it fails only without a current folder
	}
	return move.Path(pattern)
}
