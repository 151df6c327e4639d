// Package checkout makes a private copy of a work tree as it was at a commit, and leaves the repository as it is.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/site/gitcmd"
)

// Checkout is the copy. What is no part of the repository, such as an ignored file, is a link to the work tree's own.
type Checkout struct {
	relocate.Move
	Commit string

	dir string // holds the copy, and git's indexes of it
}

// New checks out the commit that a revision names. The caller closes the result.
func New(ctx context.Context, workTree, revision string) (_ *Checkout, err error) {
	c := &Checkout{Move: relocate.Move{WorkTree: workTree}}
	if c.Commit, err = (gitcmd.Repo{Dir: workTree}).Commit(ctx, revision); err != nil {
		return nil, fmt.Errorf("cannot look up %q in %s: %w", revision, workTree, err)
	} else if c.Commit == "" {
		return nil, fmt.Errorf("the repository %s has no commit %q; a shallow clone may have to fetch it", workTree, revision)
	}
	if c.dir, err = os.MkdirTemp("", "xssh-checkout-"); err != nil {
		return nil, err
	}
	// The name is the work tree's own, for templates that look at it.
	real, err := filepath.EvalSymlinks(c.dir)
	if c.Copy = filepath.Join(real, "tree", filepath.Base(workTree)); err == nil {
		err = c.fill(ctx, ".", c.Commit)
	}
	if dir := c.Dir(); err == nil && dir != "" && !hostfs.IsDir(dir) {
		err = os.MkdirAll(dir, 0o700) // commands run there
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot check out %s: %w", revision, err), c.Close())
	}
	return c, nil
}

// Close removes the copy.
func (c *Checkout) Close() error { return os.RemoveAll(c.dir) }

// The modes that git gives to links and to submodules.
const linkMode, submoduleMode = "120000", "160000"

// fill copies the repository at a path of the work tree. git itself writes the files,
// so that they pass through the same filters and have the same line ends as the work tree's.
func (c *Checkout) fill(ctx context.Context, path, commit string) error {
	from, to := filepath.Join(c.WorkTree, path), filepath.Join(c.Copy, path)
	scratch, err := os.MkdirTemp(c.dir, "index-")
	if err := errors.Join(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	repo := gitcmd.Repo{Dir: from, Env: []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}}
	var listing string
	for _, args := range [][]string{{"read-tree", commit}, {"checkout-index", "--all", "--prefix=" + to + "/"}, {"ls-files", "--stage", "-z"}} {
		plain := []string{"-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.sparseCheckout=false", "-c", "core.hooksPath=" + os.DevNull}
		if listing, err = repo.Output(ctx, append(plain, args...)...); err != nil {
			return err
		}
	}
	if err := c.linkOutsiders(ctx, from, to); err != nil {
		return err
	}
	for _, entry := range records(listing) {
		fields, name, _ := strings.Cut(entry, "\t")
		switch words, name := strings.Fields(fields), filepath.Join(path, name); {
		case words[0] == linkMode:
			err = c.mendLink(name)
		case words[0] == submoduleMode && gitcmd.WorkTree(filepath.Join(c.WorkTree, name)) == filepath.Join(c.WorkTree, name):
			if err = c.fill(ctx, name, words[1]); err != nil {
				err = fmt.Errorf("the submodule %s at %s: %w", name, words[1], err)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func records(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}

// mendLink makes a link that leaves the copy lead where it would from the work tree, or to the copy of that.
func (c *Checkout) mendLink(name string) error {
	link := filepath.Join(c.Copy, name)
	target, _ := os.Readlink(link) // without core.symlinks it is a plain file
	if !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
		return nil
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(c.WorkTree, filepath.Dir(name), target)
	}
	return errors.Join(os.Remove(link), os.Symlink(c.Path(target), link))
}

// linkOutsiders links in what git ignores, and the repositories within this one that it does not track.
func (c *Checkout) linkOutsiders(ctx context.Context, from, to string) error {
	repo := gitcmd.Repo{Dir: from}
	ignored, err := repo.Output(ctx, "ls-files", "--others", "--exclude-standard", "--ignored", "--directory", "-z")
	if err != nil {
		return err
	}
	untracked, err := repo.Output(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	if err != nil {
		return err
	}
	names := records(ignored)
	for _, name := range records(untracked) {
		if strings.HasSuffix(name, "/") {
			names = append(names, name)
		}
	}
	root, err := os.OpenRoot(to) // so that nothing is made through a link
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := c.linkIn(root, from, filepath.Clean(name)); err != nil {
			return err
		}
	}
	return nil
}

// linkIn leaves alone what the commit has. Of a folder that both have, it links what the commit lacks.
func (c *Checkout) linkIn(root *os.Root, from, name string) error {
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := root.MkdirAll(filepath.Dir(name), 0o700); errors.Is(err, fs.ErrExist) {
			return nil // the commit has a link that leads nowhere in the way
		} else if err != nil {
			return err
		}
		target := filepath.Join(from, name)
		if real, err := filepath.EvalSymlinks(target); err == nil && real != target {
			target = c.Path(real) // it is a link itself, perhaps to what the commit has
		}
		return root.Symlink(target, name)
	case info == nil || !info.IsDir() || gitcmd.WorkTree(filepath.Join(from, name)) == filepath.Join(from, name):
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(from, name)) // it may be a file by now
	for _, entry := range entries {
		if err := c.linkIn(root, from, filepath.Join(name, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
