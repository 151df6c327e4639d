package undo_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/data"
	_ "github.com/xssh/xssh/internal/builtin/acl"
	_ "github.com/xssh/xssh/internal/builtin/archive"
	_ "github.com/xssh/xssh/internal/builtin/cmd"
	_ "github.com/xssh/xssh/internal/builtin/file"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/runner/undo"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

// job is a run or a rollback. Each has a process of its own, as on a host, so that it can be killed.
type job struct {
	Dir, ID string
	States  []string // each a function and a YAML map; without any it is a rollback
	Force   bool
	Dry     bool
	Limit   int64
	Secret  string
	// The process is killed that long after so many changes have been announced, unless that is 0.
	CutAfter int
	CutDelay time.Duration
}

const jobVariable = "XSSH_TEST_UNDO_JOB"

func TestMain(m *testing.M) {
	if text := os.Getenv(jobVariable); text != "" {
		var j job
		if err := errors.Join(json.Unmarshal([]byte(text), &j), j.carryOut()); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func (j *job) carryOut() error {
	env := module.NewEnv(data.Target{})
	env.Test, env.Secrets = j.Dry, new(secret.Set)
	env.Secrets.Add(j.Secret)
	env.Opts.Set("cachedir", j.Dir+"/cache")
	state.FinishWrites(env)
	options := engine.Options{
		Undo: &engine.Undo{Store: undo.Store{Dirs: []string{j.Dir + "/journals"}, Limit: j.Limit}, RunID: j.ID},
		Follow: func(ctx context.Context, _ state.Chunk) (context.Context, func(state.Result)) {
			return alter.With(ctx, j.countDown), func(state.Result) {}
		},
	}
	var failed error
	emit := func(event outcome.Event) {
		if event.Return == nil {
			return
		}
		fmt.Println(event.Tag, event.Return.Get("comment"), event.Return.Get("changes"), event.Return.Get("warnings"))
		if event.Return.Get("result") == false {
			failed = errors.New("a state failed")
		}
	}
	if j.States == nil {
		err := engine.Rollback(context.Background(), env, j.ID, j.Force, options, emit)
		return errors.Join(err, failed)
	}
	var chunks []state.Chunk
	for i, text := range j.States {
		function, args, _ := strings.Cut(text, " ")
		family, fun, _ := strings.Cut(function, ".")
		low := data.NewMap("state", family, "fun", fun, "__id__", fmt.Sprint("s", i))
		low.Update(testkit.Must(yamlio.Load("", strings.ReplaceAll(args, "@", j.Dir+"/tree"), 0)).(*data.Map))
		chunks = append(chunks, state.Chunk{Low: low})
	}
	err := engine.Run(context.Background(), env, chunks, options, emit)
	return errors.Join(err, failed)
}

func (j *job) countDown(alter.Change) error {
	if j.CutAfter--; j.CutAfter == 0 {
		kill := func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) }
		if j.CutDelay == 0 {
			kill()
		}
		time.AfterFunc(j.CutDelay, kill)
	}
	return nil
}

// host is a folder, whose tree the states change. They call it @.
type host struct {
	*testing.T
	dir, tree string
	runs      int
}

func newHost(t *testing.T) *host {
	t.Parallel()
	dir := testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	testkit.Check(t, os.Mkdir(dir+"/tree", 0o755))
	return &host{T: t, dir: dir, tree: dir + "/tree"}
}

// ended is how a job went.
type ended struct {
	ok, cut bool
	out     string
}

func (h *host) do(j job) ended {
	h.Helper()
	if j.Dir = h.dir; j.Limit == 0 {
		j.Limit = 1 << 20
	}
	if j.States != nil {
		h.runs++
		j.ID = fmt.Sprint("run", h.runs)
	}
	command := exec.CommandContext(h.Context(), testkit.Must(os.Executable()))
	command.Env = append(os.Environ(), jobVariable+"="+string(testkit.Must(json.Marshal(j))), "XSSH_STATE_DIR="+h.dir, "GORACE=atexit_sleep_ms=0")
	out, err := command.CombinedOutput()
	return ended{err == nil, command.ProcessState.ExitCode() < 0, strings.ReplaceAll(string(out), h.tree, "@")}
}

// expect does a job, which must succeed or fail, and say all the words.
func (h *host) expect(ok bool, j job, words ...string) {
	h.Helper()
	got := h.do(j)
	for _, word := range words {
		if !strings.Contains(got.out, word) {
			h.Errorf("%q is missing from:\n%s", word, got.out)
		}
	}
	if got.ok != ok {
		h.Fatalf("success is %v:\n%s", got.ok, got.out)
	}
}

func (h *host) apply(states ...string) {
	h.Helper()
	h.expect(true, job{States: states})
}

func (h *host) sh(script string) string {
	h.Helper()
	command := exec.CommandContext(h.Context(), "sh", "-ec", script)
	command.Dir = h.tree
	out, err := command.CombinedOutput()
	if err != nil {
		h.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// snapshot describes each path: its type, mode, owner, content or target, attribute, and the first name of its inode.
func (h *host) snapshot() map[string]string {
	all, firstNames := map[string]string{}, map[uint64]string{}
	testkit.Check(h, filepath.Walk(h.tree, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		// xssh does not sweep a tree out of a directory that another user can write to.
		if parent := testkit.Must(os.Stat(filepath.Dir(path))); info.IsDir() && atomicfile.IsTemporary(info.Name()) &&
			(int(parent.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || parent.Mode()&0o022 != 0) {
			return fs.SkipDir
		}
		name, stat := strings.TrimPrefix(path, h.tree), info.Sys().(*syscall.Stat_t)
		target, _ := os.Readlink(path)
		value := make([]byte, 100)
		size, _ := unix.Lgetxattr(path, "user.note", value)
		all[name] = fmt.Sprintf("%v %d:%d %s %s", info.Mode(), stat.Uid, stat.Gid, target, value[:max(size, 0)])
		if info.Mode().IsRegular() {
			if firstNames[stat.Ino] == "" {
				firstNames[stat.Ino] = name
			}
			all[name] += fmt.Sprintf(" %q %v is %s", testkit.Must(os.ReadFile(path)), info.ModTime(), firstNames[stat.Ino])
		}
		return nil
	}))
	return all
}
