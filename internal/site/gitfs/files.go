package gitfs

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site/roots"
)

// fileRemote is an item of gitfs_remotes.
type fileRemote struct {
	Common
	Whitelist arg.Words `arg:"saltenv_whitelist"`
	Blacklist arg.Words `arg:"saltenv_blacklist"`
	NoMapping bool      `arg:"disable_saltenv_mapping"`
	RefTypes  arg.Words `arg:"ref_types"`
	Envs      perEnv    `arg:"saltenv"`

	required []string // the environments for which the remote names a ref of its own, which must exist
}

// exposes applies the white and black lists, whose items are globs or regular expressions.
func (f *fileRemote) exposes(env string) bool {
	matches := func(pattern string) bool {
		if glob.Match(pattern, env) {
			return true
		}
		expression, err := pyre.Compile(`\A`+pattern+`\Z`, 0)
		if err != nil {
			return false // it was meant as a glob
		}
		match, _ := expression.Search(env)
		return match != nil
	}
	return !slices.ContainsFunc(f.Blacklist, matches) && (len(f.Whitelist) == 0 || slices.ContainsFunc(f.Whitelist, matches))
}

// ref returns the name of an environment's branch, tag or commit, or "".
func (f *fileRemote) ref(env string) string {
	switch {
	case f.AllEnvs != "":
		return f.AllEnvs
	case env == "base":
		return f.Base
	case f.NoMapping:
		return f.Envs[env].Ref
	}
	return cmp.Or(f.Envs[env].Ref, env)
}

// namedEnvs returns the environments whose ref the config gives.
func (f *fileRemote) namedEnvs() []string {
	envs := []string{"base"}
	for env, settings := range f.Envs {
		if settings.Ref != "" && env != "base" {
			envs = append(envs, env)
		}
	}
	return slices.DeleteFunc(envs, func(env string) bool { return !f.exposes(env) })
}

func (f *fileRemote) namedRefs() (names []string) {
	for _, env := range f.namedEnvs() {
		names = append(names, f.ref(env))
	}
	if f.Fallback != "" {
		names = append(names, f.Fallback)
	}
	return names
}

// isPinned reports whether commit ids are all that the config, and a run in an environment, name.
func (f *fileRemote) isPinned(saltenv string) bool {
	names := f.namedRefs()
	if saltenv != "" && f.exposes(saltenv) && f.ref(saltenv) != "" && !slices.Contains(names, f.ref(saltenv)) {
		return false
	}
	return names != nil && slices.Contains(f.RefTypes, byID) && !slices.ContainsFunc(names, func(name string) bool { return !commitID.MatchString(name) })
}

// isEnvAmong reports whether a ref gives an environment of its name. One that is mapped to another does not.
func (f *fileRemote) isEnvAmong(known refs, name string) bool {
	if f.NoMapping || name == f.Base || !slices.ContainsFunc(f.RefTypes, func(kind string) bool { return known.of(kind)[name] != "" }) {
		return false
	}
	for _, settings := range f.Envs {
		if settings.Ref == name {
			return false
		}
	}
	return f.exposes(name)
}

func (r *Remotes) listEnvs() (envs []string) {
	for _, f := range r.files {
		known := f.origin.refs
		envs = append(envs, f.namedEnvs()...)
		envs = append(envs, slices.DeleteFunc(known.names(), func(name string) bool { return !f.isEnvAmong(known, name) })...)
	}
	return slices.Compact(slices.Sorted(slices.Values(envs)))
}

// Envs implements [roots.Backend].
func (r *Remotes) Envs() []string { return r.envs }

func (r *Remotes) lists(env string) bool {
	_, found := slices.BinarySearch(r.envs, env)
	return found
}

// HasEnv implements [roots.Backend]. A commit id, or with fallback any name, is an environment too.
func (r *Remotes) HasEnv(env string) bool {
	return r.lists(env) || slices.ContainsFunc(r.files, func(f *fileRemote) bool {
		commit, err := r.commitOf(f, env, f.origin.refs)
		return commit.ID != "" || err != nil // reading it says what is wrong
	})
}

// commitOf returns the commit of an environment among some refs. Its ID is empty if the remote has none for it.
func (r *Remotes) commitOf(f *fileRemote, env string, known refs) (commit Commit, err error) {
	commit = Commit{Remote: f.origin.address, Ref: f.ref(env)}
	isEnv := r.lists(env) || f.Fallback != "" || commitID.MatchString(env) || f.isEnvAmong(known, env)
	if !isEnv || commit.Ref == "" || !f.exposes(env) {
		return commit, nil
	}
	commit.ID, err = f.origin.commit(r.ctx, known, commit.Ref, f.RefTypes)
	if commit.ID == "" && err == nil && f.Fallback != "" {
		commit.Ref = f.Fallback
		commit.ID, err = f.origin.commit(r.ctx, known, f.Fallback, f.RefTypes)
	}
	return commit, err
}

func (f *fileRemote) root(env string) string  { return string(f.Envs[env].Root.Or(f.Root)) }
func (f *fileRemote) mount(env string) string { return string(f.Envs[env].Mountpoint.Or(f.Mountpoint)) }

// openBase checks out base. A remote may be meant for other environments alone, or have its root only in those.
func (r *Remotes) openBase(f *fileRemote) error {
	folder, err := r.whole(f, "base")
	switch {
	case err != nil || !f.exposes("base"):
		return err
	case folder == nil && !slices.Contains(f.RefTypes, byBranch):
	case folder == nil:
		r.log.Warn(r.missing(&f.Common, f.Base).Error() + ", so the environment base gets no files from it")
	case !hostfs.IsDir(folder.Dir):
		r.log.Warn(fmt.Sprintf("%s has no folder %s, which the setting root names, so the environment base gets no files from it", f.origin.address, f.root("base")))
	}
	return nil
}

// Folders implements [roots.Backend].
func (r *Remotes) Folders(_ context.Context, env, name string) (folders []roots.Folder, err error) {
	first, _, _ := strings.Cut(name, "/")
	for _, f := range r.files {
		var folder *roots.Folder
		switch mount := f.mount(env); {
		case !overlap(name, mount):
		case mount == "" && env != "base" && isSoughtEverywhere(first):
			folder, err = r.part(f, env, first)
		default:
			folder, err = r.whole(f, env)
		}
		if err != nil {
			return nil, err
		} else if folder != nil {
			folders = append(folders, *folder)
		}
	}
	return folders, nil
}

// whole returns the folder of an environment, or nil.
func (r *Remotes) whole(f *fileRemote, env string) (*roots.Folder, error) {
	find := func() (*roots.Folder, error) {
		commit, err := r.currentCommit(f, env)
		switch {
		case err != nil:
			return nil, err
		case commit.ID == "" && slices.Contains(f.required, env) && f.exposes(env):
			return nil, r.missing(&f.Common, f.ref(env))
		case commit.ID == "":
			return nil, nil
		}
		return r.folderOf(f, env, commit)
	}
	if !r.lists(env) {
		return find() // hosts choose the names that they ask for, so those are not kept
	}
	type key struct {
		remote *fileRemote
		env    string
	}
	return memo.Get(&f.origin.once, key{f, env}, find)
}

func (r *Remotes) folderOf(f *fileRemote, env string, commit Commit) (*roots.Folder, error) {
	top, err := f.origin.checkout(r.ctx, commit.ID)
	if err != nil {
		return nil, err
	}
	r.used.Store(commit, true)
	return &roots.Folder{Dir: filepath.Join(top, f.root(env)), Mount: f.mount(env), Checkout: top, Pillar: r.pillarIn(f, env, commit)}, nil
}

// currentCommit is commitOf, after the fetch that a pinned remote has put off if the environment turns out to need it.
func (r *Remotes) currentCommit(f *fileRemote, env string) (Commit, error) {
	m := f.origin
	known, err := r.commitOf(f, env, m.refs)
	if err != nil || !m.deferred || f.isPinned(env) {
		return known, err
	}
	_ = atOnce(r.files, func(other *fileRemote) (err error) { // each keeps its error for whoever needs it
		if other.origin.deferred && !other.isPinned(env) {
			_, err = other.origin.fetch(r.ctx)
		}
		return err
	})
	fetched, err := m.fetch(r.ctx)
	if err != nil {
		return known, err
	}
	current, err := r.commitOf(f, env, fetched)
	if err != nil || current.ID == known.ID || f.mount(env) != "" {
		return current, err
	}
	before, errBefore := r.sought(f, env, known.ID)
	after, errAfter := r.sought(f, env, current.ID)
	if err := cmp.Or(errBefore, errAfter); err != nil || slices.Equal(before, after) {
		return current, err
	}
	return current, fmt.Errorf("%s of %s has a newer top file or modules than this run has read; it is fetched now, so run again", current.Ref, m.address)
}

// pillarIn returns the folders of a checkout that are the root of a git pillar, as paths from its top.
// One below the remote's own root is that in every commit. The same root is so only in the pillar's own.
func (r *Remotes) pillarIn(f *fileRemote, env string, commit Commit) (dirs []string) {
	for _, p := range r.pillarRemotes() {
		root := string(p.Root)
		if p.origin.url == f.origin.url && (root != f.root(env) && root != "" || root == f.root(env) && p.reads(commit.Ref)) {
			dirs = append(dirs, root)
		}
	}
	return dirs
}
