package file

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// cutWrite is a state, and the text that it makes of longText.
type cutWrite struct {
	function string
	args     args
	after    string
}

var (
	longText  = "key=old\n" + strings.Repeat("one of many lines\n", 500) + "last\n"
	addedText = strings.Repeat("added ", 900) + "end\n"
	cutWrites = []cutWrite{
		{"file.append", args{"text", addedText}, longText + addedText},
		// Half written, the next three would look converged.
		{"file.prepend", args{"text", "head"}, "head\n" + longText},
		{"file.replace", args{"pattern", "^key=old\n", "repl", "", "backup", false}, strings.TrimPrefix(longText, "key=old\n")},
		{"file.keyvalue", args{"key", "key", "value", "much longer"}, strings.Replace(longText, "old", "much longer", 1)},
		{"file.managed", args{"contents", addedText}, addedText},
	}
)

// The process that a test traces runs one state here, on the main thread.
func init() {
	if os.Getenv("CUT_WRITE") != "" {
		runtime.LockOSThread()
		beforeTests = func() {
			w := cutWrites[testkit.Must(strconv.Atoi(os.Getenv("CUT_WRITE")))]
			bound, _, _ := state.Lookup(w.function).Bind(data.NewMap(append(w.args, "name", os.Getenv("CUT_PATH"))...))
			plan := testkit.Must(bound.Plan(context.Background(), module.NewEnv(data.Target{})))
			_ = unix.Tgkill(os.Getpid(), unix.Gettid(), unix.SIGUSR1)
			plan.Apply(context.Background())
			os.Exit(0)
		}
	}
}

// stage is how far a write has come.
type stage int

const (
	never   stage = iota
	begun         // it has been planned
	drafted       // its draft is complete
	changed       // the file differs
)

// moment is a number of system calls after a stage has been reached.
type moment struct {
	stage stage
	calls int
}

// cut says when a write is killed, and from when it cannot write beyond an offset of any file.
type cut struct {
	kill, starve moment
	limit        int
}

// run carries out a write in a process of its own, and returns how many system calls it made from each stage on.
func (c cut) run(t *testing.T, write int, path string) map[stage]int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), fmt.Sprint("CUT_WRITE=", write), "CUT_PATH="+path, "GORACE=atexit_sleep_ms=0")
	child.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	if err := child.Start(); err != nil {
		testkit.Missing(t, "the right to trace a child process")
	}
	defer func() { _ = child.Process.Release() }()
	pid, resume, entering, calls := child.Process.Pid, unix.PtraceCont, false, map[stage]int{}
	for {
		var status unix.WaitStatus
		testkit.Must(unix.Wait4(pid, &status, 0, nil))
		switch {
		case !status.Stopped():
			return calls
		case status.StopSignal() == unix.SIGUSR1:
			resume, calls[begun] = unix.PtraceSyscall, 0
		case status.StopSignal() == unix.SIGTRAP && len(calls) > 0:
			if entering = !entering; !entering {
				c.afterCall(t, child.Process, path, calls)
			}
		}
		_ = resume(pid, 0) // it fails for a process that has been killed
	}
}

func (c cut) afterCall(t *testing.T, child *os.Process, path string, calls map[stage]int) {
	for reached := range calls {
		calls[reached]++
	}
	if _, reached := calls[drafted]; !reached && len(drafts(filepath.Dir(path))) > 0 {
		calls[drafted] = 0
	}
	if _, reached := calls[changed]; !reached && string(testkit.Must(os.ReadFile(path))) != longText {
		calls[changed] = 0
	}
	if since, reached := calls[c.starve.stage]; reached && since == c.starve.calls {
		testkit.Check(t, unix.Prlimit(child.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(c.limit), Max: uint64(c.limit)}, nil))
	}
	if since, reached := calls[c.kill.stage]; reached && since == c.kill.calls {
		testkit.Check(t, child.Kill())
	}
}

func drafts(dir string) []string {
	return append(testkit.Must(filepath.Glob(os.Getenv("XSSH_STATE_DIR")+"/*/*")), testkit.Must(filepath.Glob(dir+"/.*"))...)
}

// TestCutWrites kills each write after each system call that follows its draft. It also kills it at seeded
// points, or starves it, which tears it in mid-call. XSSH_CUTS sets the number of those for each write.
func TestCutWrites(t *testing.T) {
	seeded, err := strconv.Atoi(os.Getenv("XSSH_CUTS"))
	if err != nil {
		seeded = 12
	}
	for i, w := range cutWrites {
		t.Run(w.function, func(t *testing.T) {
			host := statetest.New(t)
			t.Setenv("XSSH_STATE_DIR", t.TempDir())
			random := rand.New(rand.NewPCG(14, uint64(i)))
			calls := cut{}.run(t, i, host.Write("f", longText))
			host.Want("f", w.after)
			cuts := []cut{
				{kill: moment{changed, 0}},
				{kill: moment{changed, 0}, starve: moment{drafted, 0}, limit: len(w.after) - 2},
			}
			for at := range calls[drafted] {
				cuts = append(cuts, cut{kill: moment{drafted, at}})
			}
			anyMoment := func(stages ...stage) moment {
				s := stages[random.IntN(len(stages))]
				return moment{s, random.IntN(calls[s] + 1)}
			}
			for range seeded {
				cuts = append(cuts, cut{anyMoment(never, begun, changed), anyMoment(never, begun, drafted, changed), random.IntN(len(w.after))})
			}
			torn := 0
			for n, c := range cuts {
				c.run(t, i, host.Write("f", longText))
				wasTorn := host.Read("f") != longText && host.Read("f") != w.after
				if wasTorn {
					torn++
				}
				if nextRun(t, host, w, wasTorn, n%2 == 0); t.Failed() {
					t.Fatalf("after %+v", c)
				}
			}
			t.Logf("%d cuts left the file half written %d times", len(cuts), torn)
			if (torn > 0) == (w.function == "file.managed") {
				t.Error("a replaced file must never be half written, and one written in place must have been")
			}
		})
	}
}

// nextRun checks a dry run and a real one. With early, the real one completes all writes before its first state.
func nextRun(t *testing.T, host *statetest.Host, w cutWrite, torn, early bool) {
	given := append(args{"name", host.Path("f")}, w.args...)
	notes := testkit.Must(atomicfile.Recover(true))
	if predicted := host.Predict(w.function, given...); torn && (predicted.Outcome != state.Pending || len(notes) != 1) {
		t.Errorf("a dry run gave %+v and the notes %q", predicted, notes)
	}
	if early {
		if state.FinishWrites(host.Env); host.Read("f") != longText && host.Read("f") != w.after {
			t.Error("the first state of a run would read half a file")
		}
	}
	if result := host.Apply(w.function, given...); result.Outcome != state.Succeeded || len(result.Warnings) > 0 || torn && result.Changes.Len() == 0 {
		t.Errorf("the next run gave %+v", result)
	}
	if host.Read("f") != w.after {
		t.Error("the file has the wrong content")
	}
	if left := drafts(host.Dir); len(left) > 0 {
		t.Errorf("these are left: %q", left)
	}
}

func TestFullDisk(t *testing.T) {
	host := statetest.New(t)
	if err := unix.Mount("tmpfs", host.Dir, "tmpfs", 0, "size=12k"); err != nil {
		testkit.Missing(t, "the right to mount")
	}
	defer func() { testkit.Check(t, unix.Unmount(host.Dir, 0)) }()
	path := host.Write("f", longText)
	for _, function := range []string{"file.append", "file.prepend"} {
		if result := host.Apply(function, "name", path, "text", addedText); result.Outcome != state.Failed || !strings.Contains(result.Comment, "no space left") {
			t.Errorf("%s gave %+v", function, result)
		}
		host.Want("f", longText)
	}
	// An edit that frees space needs none.
	host.Converge("file.replace", "name", path, "pattern", "one of.*\n", "repl", "", "backup", false)
	host.Want("f", "key=old\nlast\n")
}
