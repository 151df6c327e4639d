package thin

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/test/testkit"
)

// release is a job that replaces files, edits others in place, and has each kind of reaction load them all.
type release struct {
	job   testJob
	files fileserver.Files
	dir   string // of the files, on a small filesystem of its own
	home  string // of the runner's own records, and of what the reactions have loaded
	want  map[string]string
}

func newRelease(t *testing.T, dir string) release {
	r := release{dir: dir, home: t.TempDir(), want: maps.Clone(webContent)}
	r.job, r.files = webJob(t, dir)
	rows := strings.Repeat("a row that nothing else holds\n", 3000)
	testkit.Write(t, dir+"/journal", rows, 0o644)
	testkit.Write(t, dir+"/table", "head\n"+rows, 0o644)
	r.want["journal"], r.want["table"] = rows+strings.Repeat("n", 9000)+"\n", "head\n"+strings.Repeat("x", 9000)+"\n"+rows
	r.job.Chunks = append(r.job.Chunks,
		chunk("file", "append", dir+"/journal", "text", strings.Repeat("n", 9000)),
		chunk("file", "line", dir+"/table", "content", strings.Repeat("x", 9000), "mode", "ensure", "after", "head", "show_changes", false))
	for requisite, function := range map[string]string{"watch": "wait", "listen": "wait", "onchanges": "run"} {
		r.job.Chunks = append(r.job.Chunks, chunk("cmd", function, "cat bundled fetched journal streamed table template >"+r.home+"/"+requisite,
			"__id__", requisite, "cwd", dir, requisite, data.NewList(data.NewMap("file", dir+"/*"))))
	}
	return r
}

// run reports whether the job succeeded.
func (r release) run(t *testing.T, runner string, trap *trap, meanwhile func(*process) (stop func() bool)) (*process, bool) {
	p := startProcess(t, commandIn(runner, r.home), trap)
	defer p.end()
	if meanwhile != nil {
		defer meanwhile(p)()
	}
	return p, p.session != nil && p.session.configureFor(testSetup{Files: r.files}) == nil && succeeded(applyJob(t.Context(), p.session, r.job))
}

// lost names the files that are not as declared, and the reactions that have not loaded them.
func (r release) lost() (files, reactions []string) {
	all := ""
	for _, name := range slices.Sorted(maps.Keys(r.want)) {
		if got, _ := os.ReadFile(filepath.Join(r.dir, name)); string(got) != r.want[name] {
			files = append(files, name)
		}
		all += r.want[name]
	}
	for _, name := range []string{"watch", "listen", "onchanges"} {
		if got, _ := os.ReadFile(filepath.Join(r.home, name)); string(got) != all {
			reactions = append(reactions, name)
		}
	}
	return files, reactions
}

// XSSH_CUTS says how many runs to cut.
func TestACleanRunAfterACutOneLosesNothing(t *testing.T) {
	runner := runnerFile(t, thisPlatform) // built out here, where the network is
	if !testkit.Isolate(t) {
		return
	}
	cuts, _ := strconv.Atoi(cmp.Or(os.Getenv("XSSH_CUTS"), "45"))
	onDisk := func(t *testing.T) string {
		dir := t.TempDir()
		testkit.Check(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=4m"))
		t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
		return dir
	}
	resize := func(t *testing.T, dir string, bytes int) {
		testkit.Check(t, syscall.Mount("", dir, "", syscall.MS_REMOUNT, fmt.Sprint("size=", bytes)))
	}
	began := time.Now()
	whole, ok := newRelease(t, onDisk(t)).run(t, runner, nil, nil)
	if !ok {
		t.Fatal("the job fails even when it is not cut")
	}
	took, lengths := time.Since(began), whole.moved()

	midway, onlyReactions := 0, 0
	for seed := range uint64(cuts) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, r := rand.New(rand.NewPCG(seed, 14)), newRelease(t, onDisk(t))
			var ok bool
			switch seed % 3 {
			case 0:
				_, ok = r.run(t, runner, nil, func(p *process) func() bool {
					return time.AfterFunc(time.Duration(random.Int64N(int64(took))), func() { _ = p.command.Process.Kill() }).Stop
				})
			case 1:
				way := direction(random.IntN(2))
				_, ok = r.run(t, runner, &trap{way, random.IntN(lengths[way]), func(p *process) { p.cut() }}, nil)
			case 2:
				var disk syscall.Statfs_t
				testkit.Check(t, syscall.Statfs(r.dir, &disk))
				resize(t, r.dir, int(disk.Blocks-disk.Bfree)*int(disk.Bsize)+random.IntN(len(webContent["streamed"])+60<<10))
				_, ok = r.run(t, runner, nil, nil)
				resize(t, r.dir, 4<<20)
			}
			eventually(t, "no process is left", func() bool { return len(survivors(r.home)) == 0 })
			switch files, reactions := r.lost(); {
			case ok && len(files)+len(reactions) > 0:
				t.Errorf("success was reported without %q and %q", files, reactions)
			case len(files) == 0 && len(reactions) > 0:
				onlyReactions++
			case len(files) > 0 && len(files) < len(r.want):
				midway++
			}
			_, ok = r.run(t, runner, nil, nil)
			if files, reactions := r.lost(); !ok || len(files)+len(reactions) > 0 {
				t.Errorf("the clean run succeeded: %v, and lost the files %q and the reactions %q", ok, files, reactions)
			}
		})
	}
	if t.Logf("of %d runs, %d were cut among the files, and %d between the last file and a reaction", cuts, midway, onlyReactions); midway == 0 {
		t.Error("no run was cut midway")
	}
}
