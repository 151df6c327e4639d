package gitfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

// LockName is the file beside the config that pins every remote.
const LockName = "xssh.lock"

const relock = "xssh --run fileserver.lock writes it anew"

type lockFile struct {
	remotes map[string]lockedRemote // by address
}

type lockedRemote struct {
	refs
	// others is what else the config names: commit ids, and refs that the remote lacked.
	// With it, a ref that the config has named since is told from one that does not exist.
	others []string
}

// readLock returns nil if there is no such file.
func readLock(path string) (*lockFile, error) {
	text, err := textenc.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	value, err := yamlio.Load(path, text, yamlio.Salt)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, relock)
	}
	doc, _ := value.(*data.Map)
	if doc.Len() == 0 {
		return nil, fmt.Errorf("%s is empty, or is no lock file; %s", path, relock)
	}
	damaged := func(in *data.Map, key data.Value, want string) error {
		return diag.Errorf(diag.Pos{File: path, Line: in.Line(key)}, "%s must be %s; %s", data.Str(key), want, relock)
	}
	switch version, _ := doc.Get("version").(int64); {
	case version > formatVersion:
		return nil, newerLockError{diag.NewerFormat(path, "lock file", int(version), formatVersion)}
	case version < 1:
		return nil, damaged(doc, "version", "a number")
	}
	lock := &lockFile{map[string]lockedRemote{}}
	for address, value := range doc.Map("remotes").All() {
		given, _ := value.(*data.Map)
		remote := lockedRemote{refs: newRefs()}
		for key, value := range given.All() {
			into := map[data.Value]map[string]string{"branches": remote.Branches, "tags": remote.Tags}[key]
			if names, ok := data.Items(value); ok && key == "others" {
				for _, name := range names {
					remote.others = append(remote.others, data.Str(name))
				}
			} else if into == nil && key != "others" {
				return nil, damaged(given, key, "one of branches, tags and others")
			} else if into == nil || given.Map(key) == nil {
				return nil, damaged(given, key, "followed by its items")
			}
			for name, id := range given.Map(key).All() {
				if into[data.Str(name)] = data.Str(id); !fullCommitID.MatchString(data.Str(id)) {
					return nil, damaged(given.Map(key), name, "the full id of a commit")
				}
			}
		}
		lock.remotes[data.Str(address)] = remote
	}
	return lock, nil
}

type newerLockError struct{ error }

// covers returns an error unless the file says what became of each ref that the config names.
func (l lockedRemote) covers(names []string) error {
	for _, name := range names {
		if !l.has(name) && !slices.Contains(l.others, name) {
			return fmt.Errorf("does not pin %q", name)
		}
	}
	return nil
}

// settleLocked takes the refs of the lock file, and fetches only if the cache lacks one of their commits.
func (r *Remotes) settleLocked(ctx context.Context, m *mirror, lock *lockFile, names []string, offline bool) error {
	locked, ok := lock.remotes[m.address]
	if !ok {
		return fmt.Errorf("%s does not pin %s; %s", r.lockFile, m.address, relock)
	} else if err := locked.covers(names); err != nil {
		return fmt.Errorf("%s %w of %s; %s", r.lockFile, err, m.address, relock)
	}
	m.refs, m.locked = locked.refs, true
	last, err := m.last()
	if err != nil {
		return err
	}
	wanted := slices.Concat(locked.commits(), names)
	if last != nil {
		if wanted, err = m.lacking(ctx, last.refs, wanted); err != nil || wanted == nil {
			return err
		}
	}
	if err := m.mayFetch(offline); err != nil {
		// The commit of a branch that was deleted since may be gone for good, and only a run that reads it need fail.
		isNamed := func(name string) bool {
			return slices.Contains(wanted, cmp.Or(locked.Branches[name], locked.Tags[name], name))
		}
		if last != nil && !slices.ContainsFunc(names, isNamed) {
			return nil
		}
		return err
	}
	fetched, err := m.fetch(ctx)
	if err != nil {
		return err
	}
	if wanted, err = m.lacking(ctx, fetched, wanted); err == nil {
		err = m.obtain(ctx, wanted)
	}
	return err
}

// lacking is absent for many names, most of which the refs of a fetch lead to.
func (m *mirror) lacking(ctx context.Context, fetched refs, names []string) ([]string, error) {
	tips := fetched.commits()
	return m.absent(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, isTip := slices.BinarySearch(tips, name)
		return isTip
	}))
}

// Lock fetches the remotes whose address matches a glob, or all, and writes the lock file. The others keep what it says of them.
// It returns the file's path and what it holds.
func (r *Remotes) Lock(ctx context.Context, only string) (path string, remotes *data.Map, err error) {
	if len(r.mirrors) == 0 {
		return "", nil, errors.New("the config has no git remote, in gitfs_remotes or ext_pillar")
	}
	r.ctx = ctx
	old, err := readLock(r.lockFile)
	if _, isNewer := errors.AsType[newerLockError](err); isNewer || err != nil && only != "" {
		return "", nil, err
	}
	isChosen := func(m *mirror) bool { return only == "" || m.address == only || glob.Match(only, m.address) }
	if !slices.ContainsFunc(r.mirrors, isChosen) {
		return "", nil, fmt.Errorf("no remote matches %q", withoutLogins(only))
	}
	err = atOnce(r.mirrors, func(m *mirror) error {
		if isChosen(m) || old == nil {
			return m.refresh(ctx, r.needsOf(m, "").names)
		}
		return r.settleLocked(ctx, m, old, r.needsOf(m, "").names, false)
	})
	if err == nil {
		err = r.openRefs() // no file is written that a run would refuse
	}
	if err != nil {
		return "", nil, err
	}
	remotes = r.describeLock()
	text, err := yamlio.Dump(data.NewMap("version", formatVersion, "remotes", remotes), yamlio.Style{KeepOrder: true, AllowUnicode: true})
	if err != nil {
		return "", nil, err
	}
	const header = "# The commits that runs use. Written by: xssh --run fileserver.lock\n"
	return r.lockFile, remotes, atomicfile.Write(r.lockFile, strings.NewReader(header+text), atomicfile.Options{})
}

// reachable returns the names of the refs that some run could read from a mirror.
func (r *Remotes) reachable(m *mirror) map[string]bool {
	names := map[string]bool{}
	all := m.refs.names()
	for _, f := range r.files {
		if f.origin != m {
			continue
		}
		for _, env := range slices.Concat(r.envs, all) {
			if commit, _ := r.commitOf(f, env, m.refs); commit.ID != "" { // an error is of a commit id, which needs no entry
				names[commit.Ref] = true
			}
		}
	}
	for _, p := range r.pillarRemotes() {
		for _, name := range all {
			names[name] = names[name] || p.origin == m && p.reads(name)
		}
	}
	return names
}

func (r *Remotes) describeLock() *data.Map {
	remotes := new(data.Map)
	for _, m := range r.mirrors {
		if !remotes.Has(m.address) {
			remotes.Set(m.address, new(data.Map))
		}
		entry, keep := remotes.Map(m.address), r.reachable(m)
		others, _ := data.Items(entry.Get("others"))
		for _, name := range r.needsOf(m, "").names {
			if keep[name] = true; !m.refs.has(name) {
				others = append(others, name)
			}
		}
		for _, kind := range [][2]string{{"branches", byBranch}, {"tags", byTag}} {
			pinned := entry.Map(kind[0]).Copy()
			for _, name := range slices.Sorted(maps.Keys(m.refs.of(kind[1]))) {
				if keep[name] {
					pinned.Set(name, m.refs.of(kind[1])[name])
				}
			}
			if pinned.Len() > 0 {
				entry.Set(kind[0], pinned)
			}
		}
		if others != nil {
			entry.Set("others", data.NewList(others...))
		}
	}
	return remotes
}
