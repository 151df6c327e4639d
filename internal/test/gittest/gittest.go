// Package gittest makes git repositories and servers for a test.
package gittest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

// Repo is the path of a work tree.
type Repo struct {
	t   testing.TB
	Dir string
}

// Init makes a repository in a folder, with the branch master.
func Init(t testing.TB, dir string) Repo {
	t.Helper()
	testkit.Run(t, testkit.NeedProgram(t, "git"), "init", "-q", "-b", "master", "--template=", dir)
	return Repo{t, dir}
}

// URL returns the repository's file:// address.
func (r Repo) URL() string { return "file://" + r.Dir }

// Git runs git in the repository, and returns what it printed.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	return testkit.Run(r.t, "git", append([]string{"-C", r.Dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"}, args...)...)
}

// Commit writes files, given as path and text in turn, commits all, and returns the commit's id.
// A text that starts with "-> " makes a link, and one that starts with "#!" a program.
func (r Repo) Commit(files ...string) string {
	r.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		path, text := filepath.Join(r.Dir, files[0]), files[1]
		switch target, isLink := strings.CutPrefix(text, "-> "); {
		case isLink:
			testkit.Check(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
			testkit.Check(r.t, os.Symlink(target, path))
		case strings.HasPrefix(text, "#!"):
			testkit.Write(r.t, path, text, 0o755)
		default:
			testkit.Write(r.t, path, text, 0o644)
		}
	}
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", "change")
	return r.Git("rev-parse", "HEAD")
}
