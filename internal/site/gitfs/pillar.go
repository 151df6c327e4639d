package gitfs

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site/roots"
)

// Pillar is the remotes of one git source in ext_pillar.
type Pillar struct {
	of      *Remotes
	key     string
	remotes []*pillarRemote
}

type pillarRemote struct {
	Common
	Env string `arg:"env"`

	branch     string
	globalBase string
}

// Salt's git_pillar takes no commit id, but nothing is lost by it.
var pillarRefTypes = []string{byBranch, byTag, byID}

// Pillar returns the source that has these settings, as [WithoutLogins] leaves them, or nil.
func (r *Remotes) Pillar(settings data.Value) *Pillar {
	key := data.Repr(settings)
	if i := slices.IndexFunc(r.pillar, func(p *Pillar) bool { return p.key == key }); i >= 0 {
		return r.pillar[i]
	}
	return nil
}

func (r *Remotes) pillarRemotes() (remotes []*pillarRemote) {
	for _, source := range r.pillar {
		remotes = append(remotes, source.remotes...)
	}
	return remotes
}

// fixedRef returns the ref that the remote has for every run, or "".
func (p *pillarRemote) fixedRef() string {
	if p.branch == anyEnv {
		return p.AllEnvs
	}
	return p.branch
}

func (p *pillarRemote) namedRefs() []string {
	return slices.DeleteFunc([]string{cmp.Or(p.fixedRef(), p.Base), p.Fallback}, func(name string) bool { return name == "" })
}

func (p *pillarRemote) isPinned() bool { return commitID.MatchString(p.fixedRef()) }

// reads reports whether some run may take its pillar from a ref.
func (p *pillarRemote) reads(ref string) bool {
	return p.fixedRef() == "" || slices.Contains(p.namedRefs(), ref)
}

// place returns the remote's ref and environment in a run that asks for an environment, or for "".
func (p *pillarRemote) place(asked string) (ref, env string) {
	if ref = cmp.Or(p.fixedRef(), asked, "base"); ref == "base" && p.fixedRef() == "" {
		ref = p.Base
	}
	switch {
	case p.branch == anyEnv && p.AllEnvs != "":
		return ref, cmp.Or(asked, "base")
	case p.Env == anyEnv:
		return ref, cmp.Or(asked, p.globalBase)
	case p.Env != "":
		return ref, p.Env
	case ref == p.Base:
		return ref, "base"
	}
	return ref, ref
}

func (r *Remotes) pillarCommit(p *pillarRemote, ref string) (commit Commit, err error) {
	commit = Commit{Remote: p.origin.address}
	for _, commit.Ref = range []string{ref, p.Fallback} {
		if commit.ID, err = p.origin.commit(r.ctx, p.origin.refs, commit.Ref, pillarRefTypes); commit.ID != "" || err != nil {
			return commit, err
		}
	}
	if p.fixedRef() != "" {
		return commit, r.missing(&p.Common, ref)
	}
	return commit, nil
}

// openBranch refuses a fixed ref that does not exist before any host is touched.
func (r *Remotes) openBranch(p *pillarRemote) (err error) {
	if p.fixedRef() != "" {
		_, err = r.pillarCommit(p, p.fixedRef())
	}
	return err
}

// Tree is the pillar files of one remote.
type Tree struct {
	roots.Folder
	Env  string
	Name string // the branch and address, for messages
}

// Trees returns what the remotes hold for a run, in their order, and says why each of the others, whose branch is __env__, holds nothing.
func (s *Pillar) Trees(saltenv, pillarenv string) (trees []Tree, absent []error, err error) {
	for _, p := range s.remotes {
		ref, env := p.place(cmp.Or(pillarenv, saltenv))
		if pillarenv != "" && env != pillarenv {
			continue
		}
		commit, err := s.of.pillarCommit(p, ref)
		if err != nil {
			return nil, nil, err
		} else if commit.ID == "" {
			absent = append(absent, s.of.missing(&p.Common, ref))
			continue
		}
		top, err := p.origin.checkout(s.of.ctx, commit.ID)
		if err != nil {
			return nil, nil, err
		}
		tree := Tree{roots.Folder{Dir: filepath.Join(top, string(p.Root)), Mount: string(p.Mountpoint), Checkout: top}, env, commit.Ref + " " + commit.Remote}
		if !hostfs.IsDir(tree.Dir) {
			return nil, nil, diag.Errorf(p.pos, "%s has no folder %s, which the setting root names", tree.Name, p.Root)
		}
		s.of.used.Store(commit, true)
		trees = append(trees, tree)
	}
	return trees, absent, nil
}

// HasPillarenv reports whether any git pillar holds something for a pillarenv.
func (r *Remotes) HasPillarenv(name string) bool {
	return slices.ContainsFunc(r.pillarRemotes(), func(p *pillarRemote) bool {
		ref, env := p.place(name)
		commit, _ := r.pillarCommit(p, ref) // compiling the pillar reports it
		return env == name && commit.ID != ""
	})
}
