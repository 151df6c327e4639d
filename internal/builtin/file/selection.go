package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

// Selection is the arguments that say which files are copied.
type Selection struct {
	Source       []string     `arg:"source,required"` // The salt:// directory; of a list, the first that exists.
	IncludeEmpty bool         `arg:"include_empty"`   // Create directories that hold no file too.
	IncludePat   Patterns     `arg:"include_pat"`     // Copy only these paths: globs, or regular expressions after E@.
	ExcludePat   Patterns     `arg:"exclude_pat"`     // Neither copy nor clean these paths.
	MaxDepth     arg.Opt[int] `arg:"maxdepth"`        // How many levels of subdirectories to copy.
	KeepSymlinks bool         `arg:"keep_symlinks"`   // Copy symbolic links as links.

	_ struct{} `unknown:"warn"`
}

// listing is what a selection yields, by path from its folder.
type listing struct {
	folder      fileserver.Ref
	dirs, files []string
	links       []fileserver.Entry
	dangling    []string // links that lead nowhere and are not wanted themselves, though they may stand for directories that are
}

// keep marks what the listing puts below a directory, so that clean spares it.
func (l *listing) keep(top string, kept *keeping) {
	for _, name := range slices.Concat(l.dirs, l.files) {
		kept.path(filepath.Join(top, name))
	}
	for _, link := range l.links {
		kept.path(filepath.Join(top, link.Path))
	}
	for _, name := range l.dangling {
		if hostfs.IsDir(filepath.Join(top, name)) {
			kept.tree(filepath.Join(top, name))
		}
	}
}

func (s Selection) list(ctx context.Context, env *module.Env) (*listing, error) {
	folder, entries, err := s.find(ctx, env)
	if err != nil {
		return nil, err
	}
	l, kept := &listing{folder: folder}, map[string]bool{}
	if s.IncludeEmpty {
		l.dirs = []string{"."}
	}
	for _, entry := range entries {
		if folder.Path != "" {
			entry.Path = strings.TrimPrefix(entry.Path, folder.Path+"/")
		}
		wanted, err := s.wants(entry.Path)
		switch {
		case err != nil:
			return nil, err
		case atOrBelow(kept, entry.Path):
		case entry.Link != "" && !entry.Dir && !s.KeepSymlinks && l.dangles(ctx, env, entry.Path):
			if wanted {
				return nil, fmt.Errorf("the source %s is a link to %s, which cannot be served: fix the link, or set exclude_pat or keep_symlinks", l.ref(entry.Path), entry.Link)
			}
			l.dangling = append(l.dangling, entry.Path)
		case !wanted:
		case entry.Link != "" && s.KeepSymlinks:
			l.links, kept[entry.Path] = append(l.links, entry), true
		case entry.Dir && s.IncludeEmpty:
			l.dirs = append(l.dirs, entry.Path)
		case entry.Dir:
		default:
			l.files, l.dirs = append(l.files, entry.Path), append(l.dirs, path.Dir(entry.Path))
		}
	}
	slices.Sort(l.dirs)
	l.dirs = slices.Compact(l.dirs)
	return l, nil
}

// atOrBelow reports whether a relative path is one of the links, or leads through one.
func atOrBelow(links map[string]bool, name string) bool {
	for !links[name] {
		slash := strings.LastIndexByte(name, '/')
		if slash < 0 {
			return false
		}
		name = name[:slash]
	}
	return true
}

func (l *listing) ref(name string) fileserver.Ref {
	return fileserver.Ref{Saltenv: l.folder.Saltenv, Path: path.Join(l.folder.Path, name)}
}

func (l *listing) dangles(ctx context.Context, env *module.Env, name string) bool {
	_, err := env.Files.Stat(ctx, l.ref(name))
	return errors.Is(err, fs.ErrNotExist)
}

// find returns the first source that exists, and all that is below it.
func (s Selection) find(ctx context.Context, env *module.Env) (fileserver.Ref, []fileserver.Entry, error) {
	for _, url := range s.Source {
		folder, ok := fileserver.ParseURL(url, env.Saltenv)
		if !ok {
			return folder, nil, fmt.Errorf("the source %s is not a salt:// URL", fetch.Redact(url))
		}
		folder.Path = strings.TrimPrefix(path.Clean("/"+folder.Path), "/")
		entries, err := env.Files.List(ctx, folder)
		if len(entries) > 0 || err != nil {
			return folder, entries, err
		}
		// Only its parent's listing tells an empty directory from none.
		around, err := env.Files.List(ctx, fileserver.Ref{Saltenv: folder.Saltenv, Path: strings.TrimPrefix(path.Dir("/"+folder.Path), "/")})
		if err != nil || slices.ContainsFunc(around, func(e fileserver.Entry) bool { return e.Dir && e.Path == folder.Path }) {
			return folder, nil, err
		}
	}
	return fileserver.Ref{}, nil, &fetch.NotFoundError{URLs: s.Source}
}

func (s Selection) wants(name string) (bool, error) {
	if s.MaxDepth.Set && strings.Count(name, "/") > s.MaxDepth.Value {
		return false, nil
	}
	included, includeErr := s.IncludePat.Match(name)
	excluded, excludeErr := s.ExcludePat.Match(name)
	return (included || len(s.IncludePat) == 0) && !excluded, errors.Join(includeErr, excludeErr)
}
