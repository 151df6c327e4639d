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
	// Never holds trees that are refused even where they lie inside a root.
	Never *Roots
}

// anyEnv, as the name of an environment, stands for all that are not listed.
const anyEnv = "__env__"

// Roots serves folders on this machine. A file is read once, so that all hosts
// of a run get the same version of it. The zero value has no files.
type Roots struct {
	envs    []string
	folders map[string][]string
	options Options
	ignored []*pyre.Regexp
	never   []string // real paths

	found       sync.Map // fileserver.Ref to *file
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
	for _, pattern := range options.IgnoreRegexps {
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return nil, fmt.Errorf("file_ignore_regex: %w", err)
		}
		r.ignored = append(r.ignored, compiled)
	}
	var err error
	if options.Never != nil {
		r.never, err = options.Never.realFolders()
	}
	return r, err
}

func expand(patterns ...string) ([]string, error) {
	folders := []string{}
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
		folders = append(folders, matches...)
	}
	return folders, nil
}

func (r *Roots) realFolders() ([]string, error) {
	var patterns []string
	for env, folders := range r.folders {
		for _, folder := range folders {
			if env == anyEnv {
				patterns = append(patterns, strings.ReplaceAll(folder, anyEnv, "*"), strings.ReplaceAll(folder, anyEnv, ".*"))
			} else {
				patterns = append(patterns, folder)
			}
		}
	}
	folders, err := expand(patterns...)
	var resolved []string
	for _, folder := range folders {
		if real, err := filepath.EvalSymlinks(folder); err == nil {
			resolved = append(resolved, real)
		}
	}
	return resolved, err
}

// Envs implements [fileserver.Files].
func (r *Roots) Envs() []string { return r.envs }

// Folders returns the roots of an environment, in the order in which they are searched.
func (r *Roots) Folders(saltenv string) []string {
	if folders, ok := r.folders[saltenv]; ok && saltenv != anyEnv {
		return folders
	}
	if !fs.ValidPath(saltenv) || saltenv == "." {
		return nil
	}
	folders := slices.Clone(r.folders[anyEnv])
	for i := range folders {
		folders[i] = strings.ReplaceAll(folders[i], anyEnv, saltenv)
	}
	return folders
}

// cleanPath returns a path that stays inside a root; "." is the root itself.
func cleanPath(name string) (string, bool) {
	name = path.Clean(name)
	return name, filepath.IsLocal(name) && !strings.ContainsRune(name, 0)
}

func (r *Roots) isIgnored(name string) bool {
	for _, pattern := range r.ignored {
		if match, err := pattern.Search(name); match != nil || err != nil {
			return true
		}
	}
	return slices.ContainsFunc(r.options.IgnoreGlobs, func(pattern string) bool { return glob.Match(pattern, name) })
}

type verdict int

const (
	served verdict = iota
	absent
	withheld
)

// judge says whether what exists at full, below root, may be served.
func (r *Roots) judge(root, full string) verdict {
	follow := r.options.FollowLinks.Or(true)
	if follow && len(r.never) == 0 {
		return served
	}
	realRoot, rootErr := filepath.EvalSymlinks(root)
	real, err := filepath.EvalSymlinks(full)
	if err != nil || rootErr != nil {
		return absent
	}
	inRoot := within(realRoot, real)
	if !follow && !inRoot {
		return absent
	}
	for _, never := range r.never {
		// A file root that lies inside a pillar root was named on purpose.
		if within(never, real) && (!inRoot || len(realRoot) <= len(never)) {
			return withheld
		}
	}
	return served
}

func within(folder, name string) bool {
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}
