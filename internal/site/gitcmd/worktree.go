package gitcmd

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// WorkTree returns the real path of the top of the work tree that holds a folder, or "". It starts no process.
func WorkTree(dir string) string {
	for dir = realPath(dir); dir != ""; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// realPath returns "" for a path that leads nowhere.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // it fails only without a current folder
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// Head is where a work tree stands.
type Head struct {
	Commit string // empty before the first commit
	Branch string // empty if detached
	Dirty  bool   // a file is changed, or is new and not ignored
}

// Head looks at the work tree whose top is r.Dir, less some files and folders.
func (r Repo) Head(ctx context.Context, except ...string) (Head, error) {
	args := []string{"status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=normal", "--", "."}
	for _, path := range except {
		if path = realPath(path); path != r.Dir && hostfs.Within(path, r.Dir) {
			args = append(args, ":(exclude,literal)"+strings.TrimPrefix(path, r.Dir+"/"))
		}
	}
	status, err := r.Output(ctx, args...)
	var head Head
	for line := range strings.Lines(status) {
		switch words := strings.Fields(line); {
		case words[0] != "#":
			head.Dirty = true
		case words[1] == "branch.oid" && words[2] != "(initial)":
			head.Commit = words[2]
		case words[1] == "branch.head" && words[2] != "(detached)":
			head.Branch = words[2]
		}
	}
	return head, err
}
