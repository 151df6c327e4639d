package cli

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/internal/test/testkit"
)

const twoHosts = "a: {user: root}\nb: {user: root}\n"

// onWrite calls a function with each write.
type onWrite func(string)

func (w onWrite) Write(p []byte) (int, error) {
	w(string(p))
	return len(p), nil
}

// The command goes on only once its first line has been shown.
func TestLinesAreShownAsTheyCome(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"-r", "cmd.run_all"} {
		f := newFleet(t, map[string]string{"roster": twoHosts})
		var stdout, stderr lockedText
		command := `echo first; until [ -e ` + f.path("seen") + ` ]; do sleep 0.02; done; printf 'a\033[2Jb\r\nlast'; echo oops >&2; exit 3`
		seen := onWrite(func(string) { f.write("seen", "") })
		status := Main([]string{"-c", f.dir, "--stream", "--timeout=300", "a", how, command}, io.MultiWriter(&stdout, seen), &stderr)
		if diff := cmp.Diff("a: first\na: a\\x1b[2Jb\na: last\na: exit status 3\n", stdout.String()); diff != "" || status != exitFailed {
			t.Errorf("%s exited %d\n%s", how, status, diff)
		}
		wantParts(t, stderr.String(), "a: oops\n", "failed:      a: exit status 3")
	}
}

func TestStreamedLinesLeaveResultsParseable(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": twoHosts})
	stdout, stderr := f.run(exitOK, "--stream", "--out=json", "--out-indent=-1", "a", "cmd.run", "echo one")
	if wantParts(t, stderr, "a: one\n"); stdout != `{"a": "one"}`+"\n" {
		t.Error(stdout)
	}
}

func TestStreamedLinesHideSecrets(t *testing.T) {
	t.Parallel()
	v := newVault(t, map[string]string{
		"salt/leak": "echo {{ salt['cmd.run']('echo unasked') | length }}; printf marma; sleep 0.1; echo lade-quince; echo {{ pillar.db.pw }} | fold -w 6",
	})
	v.setPassword("marmalade-quince")
	if got := v.local(exitOK, "--stream", "cmd.script", "salt://leak", "template=jinja"); got != "local: 7\nlocal: <hidden>\nlocal: <hidden>\n" {
		t.Error(got)
	}
	if got := v.local(exitOK, "--stream", "cmd.run", "echo shy", "hide_output=True"); got != "" {
		t.Error(got)
	}
}

func TestAFailedCommandShowsItsStatus(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": twoHosts})
	for command, want := range map[string]string{"echo out; exit 7": "a: exit status 7", "echo out; kill -9 $$": "a: ended by signal 9"} {
		stdout, stderr := f.run(exitFailed, "a", "cmd.run", command)
		wantParts(t, stdout, "out")
		wantParts(t, stderr, want)
	}
	f.run(exitOK, "a", "cmd.run", "exit 7", "ignore_retcode=True")
}

func TestATimeoutEndsARawCommand(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": twoHosts})
	testkit.Check(t, syscall.Mkfifo(f.path("alive"), 0o600))
	// The pipe ends when the last of the command's children does.
	alive := testkit.Must(os.OpenFile(f.path("alive"), os.O_RDONLY|syscall.O_NONBLOCK, 0))
	defer alive.Close()
	_, stderr := f.run(exitFailed, "--timeout=1", "-r", "a", "exec >"+f.path("alive")+"; (trap 'echo ended; exit' TERM; sleep 600 & echo began; wait) & wait")
	wantParts(t, stderr, "timed out after 1s")
	if got := string(testkit.Must(io.ReadAll(alive))); strings.Contains(got, "began") != strings.Contains(got, "ended") {
		t.Errorf("the command said %q", got)
	}
}

func setStdin(t *testing.T, file *os.File) {
	before := os.Stdin
	os.Stdin = file
	t.Cleanup(func() {
		os.Stdin = before
		_ = file.Close()
	})
}

// pipeIn makes stdin a pipe, and returns its other end.
func pipeIn(t *testing.T) *os.File {
	r, w, err := os.Pipe()
	testkit.Check(t, err)
	setStdin(t, r)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func pipeText(t *testing.T, text string) {
	go func(w *os.File) {
		_, _ = w.WriteString(text)
		_ = w.Close()
	}(pipeIn(t))
}

func TestEveryHostGetsAllOfStdin(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": twoHosts + "c: {tty: True}"})
	const odd = "\x00\x03\x04\r\n\n\\n %s é\xff "
	for _, c := range []struct{ target, text string }{{"*", ""}, {"*", strings.Repeat(odd, 300)}, {"a", strings.Repeat(odd, 1e5)}, {"[ab]", strings.Repeat(odd, 15e5)}} {
		pipeText(t, c.text)
		for id, got := range f.results(exitOK, "-b", "1", "-r", c.target, "sha256sum") {
			if !strings.Contains(got, fmt.Sprintf("%x", sha256.Sum256([]byte(c.text)))) {
				t.Errorf("%s, of %d bytes: %s", id, len(c.text), got)
			}
		}
	}
}

func TestALoopKeepsItsStdin(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": twoHosts, "list": "a\nb\nc\n"})
	check := func() {
		testkit.Must(io.ReadFull(os.Stdin, make([]byte, 2)))
		wantParts(t, f.results(exitOK, "-r", "*", "cat")["b"], `"stdout": "b\nc\n"`)
		if left := string(testkit.Must(io.ReadAll(os.Stdin))); left != "b\nc\n" {
			t.Errorf("%q is left", left)
		}
	}
	setStdin(t, testkit.Must(os.Open(f.path("list"))))
	check()
	if _, peeks := peek(os.Stdin).(*os.File); !peeks {
		pipeText(t, "a\nb\nc\n")
		check()
	}
}

func TestAStdinThatNeverEndsHoldsNothingUp(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": twoHosts + "c: {tty: True}"})
	w := pipeIn(t)
	f.run(exitOK, "-r", "[ab]", "true")
	testkit.Must(w.WriteString("one\n"))
	wantParts(t, f.results(exitOK, "-r", "[ab]", "head -n 1")["b"], `"stdout": "one\n"`)
}

func TestAStdinThatCannotBeReadFailsTheHost(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": twoHosts})
	setStdin(t, testkit.Must(os.Open(f.dir)))
	_, stderr := f.run(exitFailed, "-r", "a", "cat")
	wantParts(t, stderr, "cannot read stdin")
}

func TestCopiesGoUpAndComeDown(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("0123456789", 1e6)
	f := newFleet(t, map[string]string{"up/bin/tool": "hello", "up/large": large, "there/.keep": ""})
	f.write("roster", fmt.Sprintf("a: {port: %d}", f.startServer(sshtest.Options{NoSFTP: true}).Port))
	testkit.Check(t, os.Symlink("/etc/passwd", f.path("up/far")))
	wantParts(t, f.results(exitOK, "a", "--put", f.path("up"), f.path("there/app"))["a"], `"files": 2`)
	for _, to := range []string{"there", "there/new/", "there/renamed"} {
		f.run(exitOK, "--put", f.path("up/bin/tool"), f.dir+"/"+to, "a")
	}
	_, stderr := f.run(exitOK, "a", "--get", f.path("there"), f.path("down"))
	wantParts(t, stderr, "app/far: a link to /etc/passwd")
	for name, want := range map[string]string{"app/bin/tool": "hello", "app/large": large, "tool": "hello", "new/tool": "hello", "renamed": "hello"} {
		if f.read("down/a/there/"+name) != want {
			t.Errorf("%s differs", name)
		}
	}

	stdout, _ := f.run(exitFailed, "a", "--get", f.path("none"), f.path("nothing"))
	if _, err := os.Stat(f.path("nothing")); err == nil || !strings.Contains(stdout, f.path("none")) {
		t.Errorf("%v\n%s", err, stdout)
	}
	stdout, _ = f.run(exitFailed, "a", "--put", f.path("up"), f.path("there/tool"))
	wantParts(t, stdout, "is in the way of a folder")
}

func TestBadDailyWorkRunsNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": twoHosts})
	for line, want := range map[string]string{
		"a --put x":                         "needs two values",
		"a --put x --sudo":                  "needs two values",
		"a --put nowhere there":             "nowhere",
		"a --put /dev/null there":           "neither a file nor a folder",
		"a --put cli.go there test=True":    "no dry run",
		"a --put cli.go there --no-decrypt": "--put and --no-decrypt cannot",
		"a --put x y --get x y":             "one copy",
		"a --get x cli.go":                  "not a folder",
		"a --get x y --offline":             "--get and --offline",
		"a --stream state.apply":            "--stream is only for",
		"--ssh *":                           "matches 2 hosts",
		"--ssh a uptime":                    "use -r",
		"--ssh a --timeout 5":               "--ssh and --timeout",
	} {
		_, stderr := f.run(exitUsage, strings.Fields(line)...)
		wantParts(t, stderr, want)
	}
	if n := f.server.Connections.Load(); n > 0 {
		t.Errorf("%d connections were made", n)
	}
}

func TestASaltfileIsFoundUpwards(t *testing.T) {
	for _, name := range []string{"master", "master.d", "roster"} {
		if _, err := os.Stat("/etc/salt/" + name); err == nil {
			t.Skip("this machine has a config of its own")
		}
	}
	f := newFleet(t, map[string]string{"roster": twoHosts, "Saltfile": "salt-ssh: {config_dir: .}", "deep/down/Saltfile.old": "", "other/roster": "z: {user: root}"})
	t.Setenv("HOME", t.TempDir())
	hostsSeen := func(status int, flags ...string) string {
		t.Chdir(f.path("deep/down"))
		var out lockedText
		if got := Main(append(flags, "--offline", "*", "pillar.get", "k", "x", "--out=txt"), &out, &out); got != status {
			t.Errorf("exit status %d: %s", got, out.String())
		}
		return out.String()
	}
	wantParts(t, hostsSeen(exitOK, "--report", "r.json"), "a: x", "b: x")
	wantParts(t, f.read("deep/down/r.json"), `"version"`)
	wantParts(t, hostsSeen(exitOK, "-c", "../../other"), "z: x")

	f.write("deep/Saltfile", "salt-call: {config_dir: ..}")
	wantParts(t, hostsSeen(exitUsage), "no host matches")
	testkit.Check(t, os.Remove(f.path("deep/Saltfile")))

	testkit.Check(t, os.Chmod(f.path("Saltfile"), 0o666))
	wantParts(t, hostsSeen(exitUsage), "can be written by anyone")
	testkit.Check(t, os.Chmod(f.path("Saltfile"), 0o644))
	if os.Chown(f.path("Saltfile"), 54321, -1) == nil {
		wantParts(t, hostsSeen(exitUsage), "belongs to another user")
	}
}
