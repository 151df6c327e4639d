// Package statetest holds states to their contract, in process and under a temporary folder.
//
//	host := statetest.New(t)
//	host.Write("etc/motd", "old\n")
//	host.Converge("file.managed", "name", host.Path("etc/motd"), "contents", "new")
//	host.Want("etc/motd", "new\n")
package statetest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/site/roots"
)

// Host is a folder for states to work in. Arguments are given as alternating names and values.
type Host struct {
	Dir string
	Env *module.Env
	// Running is what the states are told of the run around them.
	Running state.Running

	t     testing.TB
	roots string
}

// New returns an empty host with the id "web1".
func New(t testing.TB) *Host {
	t.Helper()
	h := &Host{t: t, Env: module.NewEnv(data.Target{ID: "web1", Saltenv: "base"})}
	var err error
	h.Dir, err = filepath.EvalSymlinks(t.TempDir())
	h.must(err)
	h.Env.Grains.Set("id", "web1")
	h.Env.Opts.Set("cachedir", t.TempDir())
	return h
}

// Path returns the absolute path of a name on the host.
func (h *Host) Path(name string) string { return filepath.Join(h.Dir, name) }

// Write makes a file and its folders, or only folders if the name ends in a slash. It returns the path.
func (h *Host) Write(name, text string) string {
	h.t.Helper()
	return h.write(h.Dir, name, text)
}

// Serve is Write for salt://name.
func (h *Host) Serve(name, text string) string {
	h.t.Helper()
	if h.roots == "" {
		h.roots = h.t.TempDir()
	}
	path := h.write(h.roots, name, text)
	// Opened anew, since a file server remembers what it has seen.
	files, err := roots.Open(data.NewMap("base", []string{h.roots}), roots.Options{})
	h.must(err)
	h.Env.Files = files
	return path
}

func (h *Host) write(root, name, text string) string {
	h.t.Helper()
	dir, file := filepath.Split(root + "/" + name)
	h.must(os.MkdirAll(dir, 0o755))
	if file != "" {
		h.must(os.WriteFile(dir+file, []byte(text), 0o644))
	}
	return filepath.Join(root, name)
}

// Read returns a file's text.
func (h *Host) Read(name string) string {
	h.t.Helper()
	content, err := os.ReadFile(h.Path(name))
	h.must(err)
	return string(content)
}

// Want checks a file's text.
func (h *Host) Want(name, text string) {
	h.t.Helper()
	if diff := cmp.Diff(text, h.Read(name)); diff != "" {
		h.t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

// Tree describes all that the host holds, by name: "755 /", "644 text" or "-> target".
func (h *Host) Tree() map[string]string {
	h.t.Helper()
	tree := map[string]string{}
	for name, entry := range h.snapshot() {
		if name != "." {
			tree[name] = entry.Shown
		}
	}
	return tree
}

// Predict makes a dry run of a state, and checks that it changed nothing.
func (h *Host) Predict(function string, args ...any) state.Result {
	h.t.Helper()
	before := h.snapshot()
	result := h.run(true, function, args)
	h.wantUnchanged(before, "a dry run of "+function)
	return result
}

// Apply runs a state. Bad arguments give a failed result.
func (h *Host) Apply(function string, args ...any) state.Result {
	h.t.Helper()
	return h.run(false, function, args)
}

// Converge checks the whole contract for a state that has work to do: a dry
// run changes nothing and predicts the change, with any diff that the real run
// then reports, and afterwards both kinds of run find nothing to do.
// It returns the result of the real run.
func (h *Host) Converge(function string, args ...any) state.Result {
	h.t.Helper()
	applied := h.Change(function, args...)
	h.Unchanged(function, args...)
	return applied
}

// Change is Converge for a state that would act again if it ran again.
func (h *Host) Change(function string, args ...any) state.Result {
	h.t.Helper()
	predicted := h.Predict(function, args...)
	if predicted.Outcome != state.Pending || predicted.Changes.Len() == 0 {
		h.t.Fatalf("a dry run of %s predicted no change: %s", function, predicted.Comment)
	}
	applied := h.Apply(function, args...)
	if applied.Outcome != state.Succeeded || applied.Changes.Len() == 0 {
		h.t.Fatalf("%s failed or reported no change: %s", function, applied.Comment)
	}
	if diff := applied.Changes.Text("diff"); strings.HasPrefix(diff, "---") && diff != predicted.Changes.Text("diff") {
		h.t.Errorf("a dry run of %s predicted\n%s\nbut the change was\n%s", function, predicted.Changes, diff)
	}
	return applied
}

// Unchanged checks that a state succeeds with nothing to do, in a dry run and in a real one.
func (h *Host) Unchanged(function string, args ...any) {
	h.t.Helper()
	before := h.snapshot()
	for _, dry := range []bool{true, false} {
		if result := h.run(dry, function, args); result.Outcome != state.Succeeded || result.Changes.Len() > 0 {
			h.t.Fatalf("%s should have had nothing to do (test=%t): %s %s", function, dry, result.Comment, result.Changes)
		}
	}
	h.wantUnchanged(before, function+" with nothing to do")
}

// Fails checks that a state fails, with a comment that has the given words, and changes nothing.
func (h *Host) Fails(words, function string, args ...any) {
	h.t.Helper()
	before := h.snapshot()
	if result := h.Apply(function, args...); result.Outcome != state.Failed || !strings.Contains(result.Comment, words) {
		h.t.Errorf("%s should have failed with %q: %s", function, words, result.Comment)
	}
	h.wantUnchanged(before, "a failed "+function)
}

func (h *Host) run(dry bool, name string, args []any) state.Result {
	h.t.Helper()
	function := state.Lookup(name)
	if function == nil {
		h.t.Fatal(state.Unknown(name))
	}
	env := *h.Env
	env.Test, env.Memo = dry, new(memo.Table)
	bound, warnings, err := function.Bind(data.Clone(data.NewMap(args...)))
	if err != nil {
		return state.Result{Outcome: state.Failed, Comment: err.Error()}
	}
	result := state.CarryOut(state.WithRunning(h.t.Context(), h.Running), &env, bound)
	result.Warnings = append(warnings, result.Warnings...)
	return result
}

type entry struct {
	Shown    string
	UID, GID uint32
	Inode    uint64
	Modified int64 // of files only: a folder's moves with a temporary file
}

func (h *Host) snapshot() map[string]entry {
	h.t.Helper()
	entries := map[string]entry{}
	h.must(filepath.Walk(h.Dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		stat := info.Sys().(*syscall.Stat_t)
		e := entry{Shown: fmt.Sprintf("%o ", stat.Mode&0o7777), UID: stat.Uid, GID: stat.Gid, Inode: stat.Ino}
		switch {
		case info.IsDir():
			e.Shown += "/"
		case info.Mode().IsRegular():
			var content []byte
			content, err = os.ReadFile(path)
			e.Shown, e.Modified = e.Shown+string(content), info.ModTime().UnixNano()
		case info.Mode()&fs.ModeSymlink != 0:
			e.Shown, err = os.Readlink(path)
			e.Shown = "-> " + e.Shown
		}
		name, _ := filepath.Rel(h.Dir, path)
		entries[name] = e
		return err
	}))
	return entries
}

func (h *Host) wantUnchanged(before map[string]entry, what string) {
	h.t.Helper()
	if diff := cmp.Diff(before, h.snapshot()); diff != "" {
		h.t.Errorf("%s changed the host (-before +after):\n%s", what, diff)
	}
}

func (h *Host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}
