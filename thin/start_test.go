package thin

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/internal/test/testkit"
)

const thisPlatform = runtime.GOOS + "-" + runtime.GOARCH

func TestUploadOnceThenOneExec(t *testing.T) {
	for name, c := range map[string]struct {
		server   sshtest.Options
		far      bool
		commands int // on the first run
	}{
		"sftp":          {sshtest.Options{}, false, 1},
		"sftp, far":     {sshtest.Options{}, true, 1},
		"no sftp":       {sshtest.Options{NoSFTP: true}, false, 1},
		"no sftp, far":  {sshtest.Options{NoSFTP: true}, true, 1 + uploadChannels},
		"a noisy login": {sshtest.Options{Noise: "Authorised use only\n{ tip of the day: "}, false, 1},
	} {
		t.Run(name, func(t *testing.T) {
			h, options := newHost(t, c.server), Options{}.withDefaults()
			if options.far = time.Hour; c.far {
				options.far = time.Nanosecond
			}
			if s := h.start(options); s.Grains().Text("kernel") == "" || len(h.Commands()) != c.commands {
				t.Fatalf("%d commands gave the grains %v", len(h.Commands()), s.Grains().Keys())
			}
			installed := testkit.Must(os.Stat(h.files(".xssh-ops/runner-*")[0]))
			if got := run(t, h.start(options), "echo ready"); got != "ready" || len(h.Commands()) != c.commands+1 {
				t.Errorf("a warm start said %q after %d commands", got, len(h.Commands())-c.commands)
			}
			if got := h.files(".xssh-ops/*"); len(got) != 1 || !os.SameFile(installed, testkit.Must(os.Stat(got[0]))) {
				t.Errorf("the runner's folder holds %q", got)
			}
		})
	}
}

func TestRunnerIsStatic(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a program do without libc")
	}
	for _, segment := range testkit.Must(elf.Open(runnerFile(t, thisPlatform))).Progs {
		if segment.Type == elf.PT_INTERP {
			t.Error("the runner needs a dynamic loader")
		}
	}
}

func TestConcurrentFirstRuns(t *testing.T) {
	h := newHost(t, sshtest.Options{})
	var runs sync.WaitGroup
	for i := range 4 {
		conn := h.dial()
		runs.Go(func() {
			s, err := Start(t.Context(), conn, Options{Wipe: i == 0})
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
		})
	}
	runs.Wait()
	if got := h.files(".xssh-ops/upload-*"); len(got) > 0 {
		t.Errorf("left behind: %q", got)
	}
}

func TestSettingsReachTheRunnerAsText(t *testing.T) {
	h := newHost(t, sshtest.Options{})
	const odd = `it's "$(touch owned)" \n !x *`
	s := h.start(Options{Dir: "~/" + odd, Umask: "027", Path: "/opt/" + odd + ":$PATH"})
	want := "0027\n/opt/" + odd + ":" + os.Getenv("PATH")
	if got := run(t, s, `umask; printf %s "$PATH"`); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if entries := testkit.Must(os.ReadDir(h.home)); len(entries) != 1 || entries[0].Name() != odd {
		t.Errorf("the home folder holds %v", entries)
	}
	for want, options := range map[string]Options{"line break": {Dir: "a\nb"}, "octal": {Umask: "0; reboot"}, "bytes": {Path: strings.Repeat("x", 9000)}} {
		_, err := h.tryStart(options)
		testkit.WantError(t, err, want)
	}
}

func TestCommandsDoNotReadTheLoginScript(t *testing.T) {
	bash := testkit.NeedProgram(t, "bash")
	h := newHost(t, sshtest.Options{Env: []string{"SSH_CLIENT=127.0.0.1 1 22", "SHLVL=0"}})
	testkit.Write(t, filepath.Join(h.home, ".bashrc"), "echo welcome", 0o644)
	args := arg.List{Positional: []data.Value{"echo ready"}, Keywords: data.NewMap("python_shell", true, "shell", bash)}
	if got, err := h.start(Options{}).call(t.Context(), "cmd.run", args); got != "ready" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLoginShells(t *testing.T) {
	const odd = `a b'c"d\e\\f!g $HOME ~ {x,y} (z) ;#% é`
	for _, name := range []string{"bash", "dash", "tcsh", "fish"} {
		t.Run(name, func(t *testing.T) {
			login := testkit.NeedProgram(t, name)
			var h *host
			h = newHost(t, sshtest.Options{Exec: func(line string, stdin io.Reader, stdout, stderr io.Writer) int {
				command := exec.Command(login, "-c", line)
				command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.home, "LOGNAME=ops", "LANG=C.UTF-8"}
				command.Stdout, command.Stderr = stdout, stderr
				pipe := testkit.Must(command.StdinPipe())
				go func() {
					defer pipe.Close()
					_, _ = io.Copy(pipe, stdin)
				}()
				_ = command.Run()
				return command.ProcessState.ExitCode()
			}})
			h.start(Options{Dir: filepath.Join(h.home, odd)})
			if !exists(filepath.Join(h.home, odd, ".xssh-ops"))() {
				t.Errorf("the home folder holds %q", h.files("*"))
			}
		})
	}
}

func TestPlantedFolderIsNeverUsed(t *testing.T) {
	const nobody = 65534
	for name, spoil := range map[string]func(t *testing.T, folder, runner string){
		"a folder that others can write": func(t *testing.T, folder, _ string) { testkit.Check(t, os.Chmod(folder, 0o777)) },
		"a runner that others can write": func(t *testing.T, _, runner string) { testkit.Check(t, os.Chmod(runner, 0o777)) },
		"a link to a folder": func(t *testing.T, folder, _ string) {
			testkit.Check(t, os.Rename(folder, folder+"-real"))
			testkit.Check(t, os.Symlink(folder+"-real", folder))
		},
		"a link to a runner": func(t *testing.T, _, runner string) {
			testkit.Check(t, os.Rename(runner, runner+"-real"))
			testkit.Check(t, os.Symlink(runner+"-real", runner))
		},
		"another user's folder": func(t *testing.T, folder, _ string) {
			testkit.NeedRoot(t)
			testkit.Check(t, os.Chown(folder, nobody, nobody))
		},
		"another user's runner": func(t *testing.T, _, runner string) {
			testkit.NeedRoot(t)
			testkit.Check(t, os.Chown(runner, nobody, nobody))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, sshtest.Options{})
			folder := filepath.Join(h.home, ".xssh-ops")
			runner := filepath.Join(folder, "runner-"+testkit.Must(runnerID()))
			testkit.Write(t, runner, "#!/bin/sh\ntouch \"$HOME/owned\"\n", 0o700)
			testkit.Check(t, os.Chmod(folder, 0o700))
			spoil(t, folder, runner)
			if _, err := h.tryStart(Options{Dir: h.home}); strings.HasSuffix(name, "runner") || strings.HasPrefix(name, "a runner") {
				testkit.Check(t, err)
			} else {
				testkit.WantError(t, err, folder, "not private")
			}
			if len(h.files("owned")) > 0 {
				t.Error("the planted program ran")
			}
		})
	}
}

func TestDamagedRunnerIsReplaced(t *testing.T) {
	h := newHost(t, sshtest.Options{})
	testkit.Write(t, filepath.Join(h.home, ".xssh-ops", "runner-"+testkit.Must(runnerID())), "", 0o700)
	testkit.Check(t, os.Chmod(filepath.Join(h.home, ".xssh-ops"), 0o700))
	if got := run(t, h.start(Options{}), "echo mended"); got != "mended" {
		t.Errorf("got %q", got)
	}
}

// withPrograms returns a host whose PATH starts with these scripts.
func withPrograms(t *testing.T, server sshtest.Options, scripts map[string]string) *host {
	bin := t.TempDir()
	for name, script := range scripts {
		testkit.Write(t, filepath.Join(bin, name), "#!/bin/sh\n"+script+"\n", 0o755)
	}
	server.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	return newHost(t, server)
}

func TestFailedUploadEndsWithTheCause(t *testing.T) {
	h := withPrograms(t, sshtest.Options{NoSFTP: true}, map[string]string{"gzip": "echo 'No space left on device' >&2; exit 1"})
	_, err := h.tryStart(Options{Dir: h.home})
	testkit.WantError(t, err, "No space left", "thin_dir")
	if got := h.files(".xssh-ops/*"); len(got) > 0 {
		t.Errorf("left behind: %q", got)
	}
}

func TestPlatforms(t *testing.T) {
	for uname, want := range map[string]string{
		"Linux x86_64": "linux-amd64", "Linux aarch64": "linux-arm64", "Linux armv7l": "linux-arm", "Linux armv6l": "linux-arm",
		"FreeBSD amd64": "freebsd-amd64", "Darwin arm64": "darwin-arm64", "Linux armv5tel": "", "../../etc x86_64": "",
	} {
		system, machine, _ := strings.Cut(uname, " ")
		if got, err := platformOf(system, machine); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v", uname, got, err)
		}
	}
	h := withPrograms(t, sshtest.Options{}, map[string]string{"uname": "echo SunOS sun4v"})
	_, err := h.tryStart(Options{})
	testkit.WantError(t, err, "SunOS", "linux-amd64")
}

func TestWipeLeavesNothing(t *testing.T) {
	for name, options := range map[string]Options{"wipe": {Wipe: true}, "random": {RandomDir: true}, "thin_dir": {Wipe: true, Dir: "thin"}} {
		h := newHost(t, sshtest.Options{})
		if name == "wipe" {
			h.start(Options{})
		}
		if got := run(t, h.start(options), "echo alive"); got != "alive" || len(h.files("*")) > 0 {
			t.Errorf("%s: said %q and left %q", name, got, h.files("*"))
		}
	}
}

func TestPreFlight(t *testing.T) {
	h := newHost(t, sshtest.Options{})
	options := Options{PreFlight: []byte(`cat; printf '%s|' "$@" >>flights`), PreFlightArgs: []string{"a b", "$(c)\n"}}
	failing := Options{PreFlight: []byte("echo no route >&2; exit 3")}
	_, err := h.tryStart(failing)
	testkit.WantError(t, err, "ssh_pre_flight", "no route", "3")
	for i, want := range []int{1, 1, 2} {
		options.ForcePreFlight = i == 2
		h.start(options)
		if diff := cmp.Diff(strings.Repeat("a b|$(c)\n|", want), string(testkit.Must(os.ReadFile(filepath.Join(h.home, "flights"))))); diff != "" {
			t.Errorf("start %d: %s", i, diff)
		}
	}
}

func TestSudo(t *testing.T) {
	const sudo = `while [ "$1" != -- ]; do case $1 in -p) prompt=$2 ;; -u) export AS="$2" ;; esac; shift; done; shift
until [ "$answer" = "$WANT" ]; do
	[ -n "$prompt" ] || { echo "sudo: a password is required" >&2; exit 1; }
	printf %s "$prompt" >&2; read -r answer || exit 1
done
exec "$@"`
	for name, c := range map[string]struct {
		wants   string
		options Options
		fault   string
	}{
		"no password":            {"", Options{SudoUser: "app; x"}, ""},
		"a password, not needed": {"", Options{SudoPassword: "s3cr'et"}, ""},
		"a password":             {"s3cr'et", Options{SudoPassword: "s3cr'et"}, ""},
		"with a terminal":        {"s3cr'et", Options{SudoPassword: "s3cr'et", Terminal: true}, ""},
		"the wrong password":     {"other", Options{SudoPassword: "s3cr'et"}, "refused the password"},
		"a missing password":     {"other", Options{}, "a password is required"},
	} {
		t.Run(name, func(t *testing.T) {
			h := withPrograms(t, sshtest.Options{}, map[string]string{"sudo": fmt.Sprintf("WANT=%q\n%s", c.wants, sudo)})
			c.options.Sudo = true
			s, err := h.tryStart(c.options)
			if c.fault != "" {
				testkit.WantError(t, err, c.fault)
				return
			}
			testkit.Check(t, err)
			if got := run(t, s, `echo "$AS"`+sudoPrompt); got != c.options.SudoUser+sudoPrompt {
				t.Errorf("got %q", got)
			}
			if strings.Contains(strings.Join(h.Commands(), " "), "s3cr") {
				t.Error("the password is on a command line")
			}
		})
	}
}

func TestSudoSeesNothingOfTheSession(t *testing.T) {
	const sudo = `while [ "$1" != -- ]; do shift; done; shift
tee "$HOME/stdin" | "$@" | tee "$HOME/stdout"`
	h := withPrograms(t, sshtest.Options{}, map[string]string{"sudo": sudo})
	grains := filepath.Join(h.home, "grains")
	testkit.Write(t, grains, "token: in-the-greeting", 0o600)
	h.start(Options{}) // so that the logs do not hold the runner
	s := h.start(Options{Sudo: true, GrainsFile: grains})
	if got := run(t, s, "echo on-the-way | tr a-z A-Z"); got != "ON-THE-WAY" || s.Grains().Text("token") != "in-the-greeting" {
		t.Fatalf("got %q", got)
	}
	run(t, s, "true") // tee has logged what came before
	for name, secrets := range map[string][]string{"stdin": {"on-the-way"}, "stdout": {"ON-THE-WAY", "in-the-greeting"}} {
		logged := string(testkit.Must(os.ReadFile(filepath.Join(h.home, name))))
		for _, secret := range secrets {
			if logged == "" || strings.Contains(logged, secret) {
				t.Errorf("%s was logged as %q", name, logged)
			}
		}
	}
	if got := h.Commands(); len(got) != 2 || strings.Contains(got[0], "-seal") {
		t.Errorf("a run without sudo is sealed, or one with it took another command: %q", got)
	}
}

func TestHostThatNeverStartsTheRunner(t *testing.T) {
	repeat := func(text string) func(io.Reader, io.Writer) {
		return func(_ io.Reader, out io.Writer) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(out, strings.Repeat(text, 1000))
			}
		}
	}
	for want, behave := range map[string]func(io.Reader, io.Writer){
		"gave up waiting":            func(in io.Reader, _ io.Writer) { _, _ = io.Copy(io.Discard, in) },
		"printed more than":          repeat("noise without end"),
		"the runner has not started": repeat(scriptSays + "unfit x\n"),
		"account is \\x1b[1m":        func(_ io.Reader, out io.Writer) { fmt.Fprint(out, "This account is \x1b[1mnot available") },
	} {
		h := newHost(t, sshtest.Options{Exec: func(_ string, in io.Reader, out, _ io.Writer) int {
			behave(in, out)
			return 1
		}})
		options := Options{}.withDefaults()
		if want == "gave up waiting" {
			options.timing.Patience = 200 * time.Millisecond
		}
		_, err := Start(context.Background(), h.dial(), options)
		testkit.WantError(t, err, want)
	}
}
