// Package roots serves salt:// files and pillar files from folders on the controller.
package roots

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/pyre"
)

// Options is the config of a file server.
type Options struct {
	IgnoreGlobs   []string      `arg:"file_ignore_glob"`
	IgnoreRegexps []string      `arg:"file_ignore_regex"`
	FollowLinks   arg.Opt[bool] `arg:"fileserver_followsymlinks"`
	IgnoreLinks   bool          `arg:"fileserver_ignoresymlinks"`
}

// anyEnv, as the name of an environment, stands for all that are not listed.
const anyEnv = "__env__"

// Roots serves folders on this machine. A file is read once, so that all hosts
// of a run get the same version of it. The zero value has no files.
type Roots struct {
	backends []Backend
	envs     []string
	folders  map[string][]string
	options  Options
	ignored  []*pyre.Regexp
	never    *withholding // nil if all is served

	found       sync.Map // fileserver.Ref to *file
	realDirs    sync.Map // of those that exist
	listings    memo.Table
	cachedBytes atomic.Int64
}

// Open reads a file_roots or pillar_roots setting: environments, each with a
// list of folders or globs.
func Open(roots *data.Map, options Options) (*Roots, error) {
	r := &Roots{folders: map[string][]string{}, options: options}
	for key, value := range roots.All() {
		env := data.Str(key)
		var patterns []string
		if err := arg.Decode(&patterns, value); err != nil {
			return nil, fmt.Errorf("the roots of %q %w", env, err)
		}
		if env != anyEnv {
			r.envs = append(r.envs, env)
		}
		var err error
		if r.folders[env], err = expand(patterns...); err != nil {
			return nil, fmt.Errorf("the roots of %q: %w", env, err)
		}
	}
	r.backends = []Backend{r.Listed()}
	for _, pattern := range options.IgnoreRegexps {
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return nil, fmt.Errorf("file_ignore_regex: %w", err)
		}
		r.ignored = append(r.ignored, compiled)
	}
	return r, nil
}

// Fresh returns the same roots, with nothing read yet.
func (r *Roots) Fresh() *Roots {
	return &Roots{backends: r.backends, envs: r.envs, folders: r.folders, options: r.options, ignored: r.ignored, never: r.never}
}

func expand(patterns ...string) ([]string, error) {
	dirs := []string{}
	for _, pattern := range patterns {
		pattern, err := filepath.Abs(pattern)
		if err != nil {
			return nil, err
		}
		matches := []string{pattern}
		if _, err := os.Stat(pattern); err != nil && glob.IsPattern(pattern) {
			if matches, err = glob.Files("/", pattern); err != nil {
				return nil, err
			}
		}
		dirs = append(dirs, matches...)
	}
	return dirs, nil
}

// Patterns returns the roots of all environments, with a glob for those of __env__.
func (r *Roots) Patterns() []string {
	var patterns []string
	for env, dirs := range r.folders {
		for _, dir := range dirs {
			if env == anyEnv {
				patterns = append(patterns, strings.ReplaceAll(dir, anyEnv, "*"), strings.ReplaceAll(dir, anyEnv, ".*"))
			} else {
				patterns = append(patterns, dir)
			}
		}
	}
	return patterns
}

// Envs implements [fileserver.Files].
func (r *Roots) Envs() []string { return r.envs }

// Folders returns the roots that the setting lists for an environment, in the order in which they are searched.
func (r *Roots) Folders(saltenv string) []string {
	if dirs, ok := r.folders[saltenv]; ok && saltenv != anyEnv {
		return dirs
	}
	if !fs.ValidPath(saltenv) || saltenv == "." {
		return nil
	}
	dirs := slices.Clone(r.folders[anyEnv])
	for i := range dirs {
		dirs[i] = strings.ReplaceAll(dirs[i], anyEnv, saltenv)
	}
	return dirs
}

// cleanPath returns a path that stays inside a root; "." is the root itself.
func cleanPath(name string) (string, bool) {
	name = path.Clean(name)
	return name, filepath.IsLocal(name) && !strings.ContainsRune(name, 0)
}

func (r *Roots) isIgnored(root Folder, name string) bool {
	if root.Checkout != "" {
		return false
	}
	for _, pattern := range r.ignored {
		if match, err := pattern.Search(name); match != nil || err != nil {
			return true
		}
	}
	return slices.ContainsFunc(r.options.IgnoreGlobs, func(pattern string) bool { return glob.Match(pattern, name) })
}
