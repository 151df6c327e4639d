package gitfs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site/gitcmd"
	"github.com/xssh/xssh/internal/site/roots"
)

// Every run looks for a top file and for custom modules in every environment, and each tag is one.
// So that this does not check them all out, an index says which commits have any, and those are checked out alone.

const topFile = "top.sls"

func isSoughtEverywhere(name string) bool { return name == topFile || strings.HasPrefix(name, "_") }

// index is a file with such entries of one root, for each commit that a ref leads to.
type index struct {
	Version int                       `json:"version"`
	Entries map[string][]gitcmd.Entry `json:"entries"`
}

// readIndex adds what the file lacks of some commits. One that the cache does not have stays out.
func (r *Remotes) readIndex(m *mirror, root string, commits []string, save bool) (map[string][]gitcmd.Entry, error) {
	file := filepath.Join(m.dir, "index-"+shortSum(root)+".json")
	var old index
	if !readJSON(file, &old) || old.Version != formatVersion {
		old.Entries = nil
	}
	entries := map[string][]gitcmd.Entry{}
	var unread []string
	for _, commit := range commits {
		if known, ok := old.Entries[commit]; ok {
			entries[commit] = known
		} else {
			unread = append(unread, commit)
		}
	}
	if unread == nil {
		return entries, nil
	}
	err := m.repo().ReadObjects(r.ctx, func(objects *gitcmd.Objects) error {
		for _, commit := range unread {
			all, err := objects.Tree(commit, "")
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err == nil && root != "" {
				all, err = objects.Tree(commit, root)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			entries[commit] = slices.DeleteFunc(all, func(entry gitcmd.Entry) bool { return !isSoughtEverywhere(entry.Name) })
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the cache of %s: %w", m.address, err)
	}
	if save {
		_ = writeJSON(file, index{formatVersion, entries}) // it only saves time
	}
	return entries, nil
}

// sought returns the entries in an environment's root that are sought everywhere.
func (r *Remotes) sought(f *fileRemote, env, commit string) ([]gitcmd.Entry, error) {
	if commit == "" {
		return nil, nil
	}
	type key struct{ root, commit string }
	m, root := f.origin, f.root(env)
	all, err := memo.Get(&m.once, key{root, ""}, func() (map[string][]gitcmd.Entry, error) {
		return r.readIndex(m, root, m.refs.commits(), true)
	})
	if _, ok := all[commit]; !ok && err == nil {
		all, err = memo.Get(&m.once, key{root, commit}, func() (map[string][]gitcmd.Entry, error) {
			entries, err := r.readIndex(m, root, []string{commit}, false)
			if _, ok := entries[commit]; !ok && err == nil {
				r.log.Warn(fmt.Sprintf("%s has no commit %s, so the environment %s has no top file or modules", m.address, commit, env))
			}
			return entries, err
		})
	}
	return all[commit], err
}

// part returns a folder that has at least one such name of an environment's root, or nil if there is none such.
func (r *Remotes) part(f *fileRemote, env, name string) (*roots.Folder, error) {
	m := f.origin
	commit, err := r.commitOf(f, env, m.refs)
	if err != nil {
		return nil, err
	}
	entries, err := r.sought(f, env, commit.ID)
	i := slices.IndexFunc(entries, func(entry gitcmd.Entry) bool { return entry.Name == name })
	if i < 0 || err != nil {
		return nil, err
	}
	entry := entries[i]
	dir, err := memo.Get(&m.once, entry, func() (string, error) {
		dir, err := m.trees.Folder(shortSum(entry.Name, fmt.Sprint(entry.Mode), entry.ID), func(dir string) error { return m.repo().ExportEntry(r.ctx, entry, dir) })
		if err != nil {
			return "", fmt.Errorf("cannot check out %s of %s: %s", name, m.address, err.Error()) // never a file that the tree merely lacks
		}
		if hasLink(dir) {
			return "", nil
		}
		return dir, nil
	})
	switch {
	case err != nil:
		return nil, err
	case dir == "" || slices.ContainsFunc(r.pillarIn(f, env, commit), func(pillar string) bool { return overlap(pillar, path.Join(f.root(env), name)) }):
		return r.folderOf(f, env, commit) // which has what the link leads to, and knows what to withhold
	case name == topFile:
		r.used.Store(commit, true)
	}
	return &roots.Folder{Dir: dir, Checkout: dir}, nil
}

func hasLink(dir string) bool {
	return filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			return fs.ErrInvalid
		}
		return err
	}) != nil
}

// overlap reports whether one of two paths holds the other. "" and "." hold all.
func overlap(a, b string) bool {
	a, b = path.Join("/", a), path.Join("/", b)
	return hostfs.Within(a, b) || hostfs.Within(b, a)
}
