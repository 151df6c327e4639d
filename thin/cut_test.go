package thin

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"

	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestRunsCutAtRandomPoints(t *testing.T) {
	runner := runnerFile(t, thisPlatform)
	attempt := func(ctx context.Context, t *testing.T, dir string, job testJob, files fileserver.Files, trap *trap) (*process, bool) {
		p := startProcess(t, commandIn(runner, dir), trap)
		defer p.end()
		return p, p.session != nil && p.session.configureFor(testSetup{Files: files}) == nil && succeeded(applyJob(ctx, p.session, job))
	}
	dir := t.TempDir()
	job, files := webJob(t, dir)
	whole, ok := attempt(t.Context(), t, dir, job, files, nil)
	if !ok {
		t.Fatal("the job fails even when it is not cut")
	}
	lengths := whole.moved()

	partial := 0
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, dir := rand.New(rand.NewPCG(seed, 7)), t.TempDir()
			job, files := webJob(t, dir)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			const kill = 0
			faults := []func(*process){
				kill: func(p *process) { _ = p.command.Process.Kill() },
				func(p *process) { _ = p.command.Process.Signal(syscall.SIGHUP) },
				func(p *process) { p.cut() },
				func(*process) { interrupt() },
			}
			fault, way := random.IntN(len(faults)), direction(random.IntN(2))
			_, ok := attempt(ctx, t, dir, job, files, &trap{way, random.IntN(lengths[way]), faults[fault]})

			old := outdated(t, dir)
			if ok && len(old) > 0 {
				t.Errorf("success was reported, but these are old: %v", old)
			}
			if len(old) > 0 && len(old) < len(webContent) {
				partial++
			}
			eventually(t, "no process is left", func() bool { return len(survivors(dir)) == 0 })
			if left := testkit.Must(os.ReadDir(dir)); fault != kill && len(left) != len(webContent) {
				t.Errorf("left behind: %v", left)
			}
			if _, ok := attempt(t.Context(), t, dir, job, files, nil); !ok || len(outdated(t, dir)) > 0 {
				t.Errorf("the next run succeeded: %v, and left these old: %v", ok, outdated(t, dir))
			}
		})
	}
	if t.Logf("%d runs were cut midway", partial); partial == 0 {
		t.Error("no run was cut midway")
	}
}
