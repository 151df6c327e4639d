package gitcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Export writes a commit's files into an empty folder, byte for byte: no attribute or filter applies, and submodules are left out.
func (r Repo) Export(ctx context.Context, commit, dir string) error {
	return r.ReadObjects(ctx, func(o *Objects) error { return o.writeTree(commit, dir) })
}

// ExportEntry is [Repo.Export] for one file or folder.
func (r Repo) ExportEntry(ctx context.Context, entry Entry, dir string) error {
	return r.ReadObjects(ctx, func(o *Objects) error { return o.write(entry, dir) })
}

func (o *Objects) writeTree(tree, dir string) error {
	entries, err := o.Tree(tree, "")
	for i := 0; i < len(entries) && err == nil; i++ {
		err = o.write(entries[i], dir)
	}
	return err
}

// write only ever creates, so a tree that holds a name twice cannot write through a link.
func (o *Objects) write(entry Entry, dir string) error {
	if name := entry.Name; name == "." || !filepath.IsLocal(name) || strings.Contains(name, "/") || strings.EqualFold(name, ".git") {
		return fmt.Errorf("the commit holds the name %q, which git would not check out", name)
	}
	path := filepath.Join(dir, entry.Name)
	switch entry.Mode & typeMask {
	case typeSubmodule:
		return nil
	case typeTree:
		if err := os.Mkdir(path, 0o700); err != nil {
			return err
		}
		if err := os.Chmod(path, 0o755); err != nil { // whatever the umask
			return err
		}
		return o.writeTree(entry.ID, path)
	case typeLink:
		var target strings.Builder
		if _, _, err := o.copy(&target, entry.ID); err != nil {
			return err
		}
		return os.Symlink(target.String(), path)
	}
	mode := os.FileMode(0o644)
	if entry.Mode&0o100 != 0 {
		mode = 0o755
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, _, err = o.copy(file, entry.ID)
	return errors.Join(err, file.Chmod(mode), file.Close())
}
