package roots

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Backend is a file back end: it yields the folders of each environment.
type Backend interface {
	// Envs returns the environments that are searched for top files and modules.
	Envs() []string
	// HasEnv reports whether there is an environment, listed or not, without the work of making its folders.
	HasEnv(saltenv string) bool
	// Folders returns those of an environment in the order of search. It may leave out any that cannot hold a name; "." asks for all.
	Folders(ctx context.Context, saltenv, name string) ([]Folder, error)
}

// Folder is one root of an environment.
type Folder struct {
	Dir   string
	Mount string // where in the tree its files appear; "" is the top
	// Checkout is the top of the commit that holds Dir, if that is from git.
	// No link leads out of it and, as in Salt, no setting hides its files or links.
	Checkout string
	Pillar   []string // the folders of the checkout that no host is served, as paths from its top
}

// below returns a name of the tree as a path from Dir, if it is the mountpoint or lies below it. For any other it returns ".".
func (f Folder) below(name string) (string, bool) {
	if f.Mount == "" {
		return name, true
	} else if rest, ok := strings.CutPrefix(name, f.Mount+"/"); ok {
		return rest, true
	}
	return ".", name == f.Mount
}

// leadIn returns the folders of the tree that lead from one above the mountpoint down to it.
func (f Folder) leadIn(from string) (names []string) {
	if f.Mount == "" || from != "." && !strings.HasPrefix(f.Mount, from+"/") {
		return nil
	}
	for name := f.Mount; name != from; name = path.Dir(name) {
		names = append(names, name)
	}
	return names
}

// holdsPillar reports whether a real path is in a pillar's folder, given the real paths of Checkout and Dir.
func (f Folder) holdsPillar(checkout, dir, real string) bool {
	return slices.ContainsFunc(f.Pillar, func(name string) bool {
		pillar := folded(filepath.Join(checkout, name))
		// A root inside the pillar's was named on purpose.
		return hostfs.Within(real, pillar) && (pillar == dir || !hostfs.Within(dir, pillar) || !hostfs.Within(real, dir))
	})
}

// Listed returns the back end of the folders that the roots were opened with.
func (r *Roots) Listed() Backend { return listed{r} }

type listed struct{ roots *Roots }

func (l listed) Envs() []string             { return l.roots.envs }
func (l listed) HasEnv(saltenv string) bool { return len(l.roots.Folders(saltenv)) > 0 }

func (l listed) Folders(_ context.Context, saltenv, _ string) (folders []Folder, _ error) {
	for _, dir := range l.roots.Folders(saltenv) {
		folders = append(folders, Folder{Dir: dir})
	}
	return folders, nil
}

// Serving returns roots with the same options that search some back ends, in order.
func (r *Roots) Serving(backends ...Backend) *Roots {
	served := r.Fresh()
	served.backends, served.envs = backends, nil
	for _, backend := range backends {
		served.envs = append(served.envs, slices.DeleteFunc(slices.Clone(backend.Envs()), func(env string) bool { return slices.Contains(served.envs, env) })...)
	}
	return served
}

// Of returns the roots of one environment.
func Of(saltenv string, folders []Folder) *Roots {
	return new(Roots).Serving(single{saltenv, folders})
}

type single struct {
	saltenv string
	folders []Folder
}

func (s single) Envs() []string             { return []string{s.saltenv} }
func (s single) HasEnv(saltenv string) bool { return saltenv == s.saltenv }

func (s single) Folders(_ context.Context, saltenv, _ string) ([]Folder, error) {
	if saltenv != s.saltenv {
		return nil, nil
	}
	return s.folders, nil
}

// HasEnv reports whether any back end has an environment.
func (r *Roots) HasEnv(saltenv string) bool {
	return slices.ContainsFunc(r.backends, func(backend Backend) bool { return backend.HasEnv(saltenv) })
}

// Search returns the folders of all back ends that may hold a name.
func (r *Roots) Search(ctx context.Context, saltenv, name string) (all []Folder, _ error) {
	for _, backend := range r.backends {
		folders, err := backend.Folders(ctx, saltenv, name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errors.New(err.Error()) // or it would read as a file that the tree merely lacks
		} else if err != nil {
			return nil, err
		}
		all = append(all, folders...)
	}
	return all, nil
}
