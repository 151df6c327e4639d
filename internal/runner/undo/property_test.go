package undo_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/test/testkit"
)

// dice makes trees and states from so few names that they keep meeting each other.
type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) name() string {
	name := d.pick("a", "b", "c", "d")
	for range d.IntN(3) {
		name += "/" + d.pick("a", "b", "c")
	}
	return name
}

func (d dice) text() string { return strings.Repeat(fmt.Sprint("line", d.IntN(5), "\n"), d.IntN(4)) }

func (d dice) mode() string {
	if os.Geteuid() != 0 {
		return d.pick("0700", "0755", "0750")
	}
	return d.pick("0600", "0644", "0755", "4755", "2770", "0000", "1777")
}

func (d dice) owner() int {
	if os.Geteuid() != 0 {
		return os.Geteuid()
	}
	return d.IntN(3)
}

// plant fills a tree. Many tries fail, as a path is taken or has no directory.
func (d dice) plant(tree string) {
	for range 60 {
		path := tree + "/" + d.name()
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		switch roll := d.IntN(12); {
		case roll < 5:
			_ = os.Mkdir(path, 0o755)
		case roll < 8:
			_ = os.WriteFile(path, []byte(d.text()), 0o644)
		case roll < 9:
			_ = os.Symlink(d.pick("a", "b/a", tree+"/"+d.name()), path)
		default:
			for range 10 {
				other := tree + "/" + d.name()
				if info, err := os.Lstat(other); err == nil && info.Mode().IsRegular() {
					_ = os.Link(other, path)
				}
			}
		}
		_ = os.Lchown(path, d.owner(), -1)
		if _, isNoLink := os.Readlink(path); isNoLink != nil {
			_ = syscall.Chmod(path, uint32(testkit.Must(strconv.ParseUint(d.mode(), 8, 32))))
			if d.IntN(3) == 0 {
				_ = unix.Setxattr(path, "user.note", []byte(d.name()), 0)
			}
		}
	}
}

func (d dice) archive(path string) error {
	var content bytes.Buffer
	out := tar.NewWriter(&content)
	errs := []error{out.WriteHeader(&tar.Header{Name: "a/", Typeflag: tar.TypeDir, Mode: 0o711})}
	for _, name := range []string{"a/a", "a/b/c", "c"} {
		text := d.text()
		errs = append(errs, out.WriteHeader(&tar.Header{Name: name, Mode: 0o640, Uid: d.owner(), Size: int64(len(text))}))
		_, err := out.Write([]byte(text))
		errs = append(errs, err)
	}
	errs = append(errs, out.WriteHeader(&tar.Header{Name: "a/c", Typeflag: tar.TypeLink, Linkname: "c"}), out.Close())
	return errors.Join(append(errs, os.WriteFile(path, content.Bytes(), 0o644))...)
}

func (d dice) state(archive string) string {
	text := d.pick(
		"file.managed {name: PATH, contents: TEXT, makedirs: true}",
		"file.managed {name: PATH, contents: TEXT, mode: MODE, user: OWNER, follow_symlinks: false}",
		"file.managed {name: PATH, replace: false, mode: MODE, user: OWNER}",
		"file.absent {name: PATH}",
		"file.directory {name: PATH, makedirs: true, force: true, mode: MODE}",
		"file.directory {name: PATH, user: OWNER, file_mode: MODE, dir_mode: MODE, recurse: [user, mode]}",
		"file.directory {name: PATH, clean: true, backupname: moved, force: true}",
		"file.symlink {name: PATH, target: OTHER, force: true, makedirs: true}",
		"file.symlink {name: PATH, target: a, backupname: moved, force: true}",
		"file.hardlink {name: PATH, target: OTHER, force: true}",
		"file.copy {name: PATH, source: OTHER, force: true, makedirs: true, preserve: true}",
		"file.rename {name: PATH, source: OTHER, force: true, makedirs: true}",
		"file.append {name: PATH, text: more}",
		"file.prepend {name: PATH, text: first}",
		"file.replace {name: PATH, pattern: 'line.', repl: other}",
		"file.line {name: PATH, content: put, mode: insert, location: start}",
		"file.touch {name: PATH, mtime: 1000000, makedirs: true}",
		"file.pruned {name: PATH, recurse: true}",
		"archive.extracted {name: PATH, source: "+archive+", enforce_toplevel: false, overwrite: true, force: true}",
		"archive.extracted {name: PATH, source: "+archive+", enforce_toplevel: false, clean: true, overwrite: true, user: OWNER}",
	)
	return strings.NewReplacer("PATH", "'@/"+d.name()+"'", "OTHER", "'@/"+d.name()+"'", "TEXT", strconv.Quote(d.text()+"end"),
		"MODE", "'"+d.mode()+"'", "OWNER", strconv.Itoa(d.owner())).Replace(text)
}

func (d dice) cut(j job) job {
	if d.IntN(2) == 0 {
		j.CutAfter, j.CutDelay = 1+d.IntN(10), time.Duration(d.IntN(3)*d.IntN(1000))*time.Microsecond
	}
	return j
}

// Up to two runs of random states, which may fail or be killed, are rolled back by rollbacks that may be killed too.
// XSSH_CUTS sets the number of seeds.
func TestARollbackLeavesAnyTreeAsItWas(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(os.Getenv("XSSH_CUTS"))
	if err != nil {
		seeds = 40
	}
	tally := make(chan string, 8*seeds)
	t.Cleanup(func() {
		close(tally)
		counts := map[string]int{}
		for what := range tally {
			counts[what]++
		}
		if t.Log(counts); counts["seed"] == seeds && min(counts["changed"], 4*counts["cut run"], 4*counts["cut rollback"]) < seeds/2 {
			t.Errorf("too little was tried: %v", counts)
		}
	})
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			h, d := newHost(t), dice{rand.New(rand.NewPCG(uint64(seed), 0))}
			tally <- "seed"
			d.plant(h.tree)
			testkit.Check(t, d.archive(h.dir+"/x.tar"))
			var earlier []map[string]string
			for range 1 + d.IntN(2) {
				earlier = append(earlier, h.snapshot())
				var j job
				for range 5 + d.IntN(20) {
					j.States = append(j.States, d.state(h.dir+"/x.tar"))
				}
				got := h.do(d.cut(j))
				if t.Logf("%s\n%s", strings.Join(j.States, "\n"), got.out); got.cut {
					tally <- "cut run"
					break // what a later run does to its paths cannot be told from an edit
				}
			}
			for i, want := range slices.Backward(earlier) {
				if !cmp.Equal(want, h.snapshot()) {
					tally <- "changed"
				}
				rollback := job{ID: fmt.Sprint("run", i+1)}
				got := h.do(d.cut(rollback))
				if t.Log(got.out); got.cut {
					tally <- "cut rollback"
					got = h.do(rollback)
					t.Log(got.out)
				}
				if !got.ok && !strings.Contains(got.out, "nothing to undo") && !strings.Contains(got.out, "keeps no run") {
					t.Fatalf("the rollback of run %d failed", i+1)
				}
				if diff := cmp.Diff(want, h.snapshot()); diff != "" {
					t.Fatalf("after the rollback of run %d (-want +got):\n%s", i+1, diff)
				}
			}
		})
	}
}
