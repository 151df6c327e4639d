package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/test/testkit"
)

const stepLimit = 6 * time.Minute

// sandbox is one test's folder and hosts.
type sandbox struct {
	t         *testing.T
	root, lab string
	words     []string // pairs of a placeholder and its value
}

// newSandbox starts the hosts, each NAME or NAME:KIND, and lays the files out.
func newSandbox(t *testing.T, hosts []string, files map[string]string) *sandbox {
	t.Helper()
	// Not t.TempDir: other users must be able to enter, and the path must stay short and plain.
	dir, err := os.MkdirTemp("", "xssh-case-")
	testkit.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	testkit.Check(t, os.Chmod(dir, 0o755))
	s := &sandbox{t: t, root: filepath.Join(dir, "case"), lab: filepath.Join(dir, "lab")}
	s.words = []string{"@ROOT@", s.root, "@LAB@", s.lab, "@LABTOOL@", labScript(), "@CLOSED@", closedPort(t)}
	for _, name := range []string{"salt", "pillar", "home", "var/cache"} {
		testkit.Check(t, os.MkdirAll(filepath.Join(s.root, name), 0o755))
	}
	roster := ""
	if len(hosts) > 0 {
		roster = s.startHosts(hosts)
	}
	config := withDefaultSettings(files["config"])
	s.write("etc/master", config)
	s.write("etc/minion", config)
	s.write("etc/roster", roster)
	for name, text := range files {
		if name == "roster" {
			name = "etc/roster"
		}
		if name != "config" {
			s.write(name, text)
		}
	}
	return s
}

func withDefaultSettings(config string) string {
	for _, setting := range []string{
		"file_roots: {base: [@ROOT@/salt]}", "pillar_roots: {base: [@ROOT@/pillar]}",
		"root_dir: @ROOT@/var", "cachedir: @ROOT@/var/cache", "ssh_log_file: @ROOT@/var/ssh.log",
	} {
		if key, _, _ := strings.Cut(setting, " "); !regexp.MustCompile("(?m)^" + key).MatchString(config) {
			config += setting + "\n"
		}
	}
	return config
}

func (s *sandbox) startHosts(hosts []string) (roster string) {
	testkit.NeedRoot(s.t)
	testkit.NeedProgram(s.t, "python3")
	testkit.NeedProgram(s.t, "apt-get")
	s.t.Cleanup(func() { _ = exec.Command("python3", labScript(), "down", s.lab).Run() })
	if out, err := exec.Command("python3", append([]string{labScript(), "up", s.lab}, hosts...)...).CombinedOutput(); err != nil {
		s.t.Fatalf("the hosts did not start: %v\n%s", err, out)
	}
	var state struct{ Hosts map[string]struct{ Port int } }
	testkit.Check(s.t, json.Unmarshal([]byte(readFile(s.t, filepath.Join(s.lab, "state.json"))), &state))
	for name, host := range state.Hosts {
		s.words = append(s.words, "@PORT:"+name+"@", fmt.Sprint(host.Port))
	}
	return readFile(s.t, filepath.Join(s.lab, "roster"))
}

func labScript() string {
	path, _ := filepath.Abs("../tools/lab.py")
	return path
}

var portsGiven atomic.Int32

// closedPort returns a port that nothing listens on. It lies below the range that the kernel
// hands out, so no host can take it meanwhile, and each case has its own, since one listens on it.
// The next port is left free too, since Vault takes it.
func closedPort(t *testing.T) string {
	const first, limit = 20000, 32768
	for port := first + portsGiven.Add(2); port < limit; port = first + portsGiven.Add(2) {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			testkit.Check(t, listener.Close())
			return fmt.Sprint(port)
		}
	}
	t.Fatal("no port is closed")
	return ""
}

func (s *sandbox) expand(text string) string { return strings.NewReplacer(s.words...).Replace(text) }

func (s *sandbox) write(name, text string) {
	path, mode := filepath.Join(s.root, name), os.FileMode(0o644)
	if strings.HasPrefix(text, "#!/") {
		mode = 0o755
	}
	testkit.Check(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Check(s.t, os.WriteFile(path, []byte(s.expand(text)), mode))
	testkit.Check(s.t, os.Chmod(path, mode))
}

// outcome is what a step left behind.
type outcome struct {
	exit           int
	stdout, stderr string
}

// step runs a line of a case: local, ssh, run, sh or here.
func (s *sandbox) step(line string) outcome {
	s.t.Helper()
	kind, rest, _ := strings.Cut(s.expand(line), " ")
	switch kind {
	case "here":
		return s.run("sh", "-c", rest)
	case "sh":
		host, command, _ := strings.Cut(rest, " ")
		return s.run("python3", labScript(), "sh", s.lab, host, command)
	}
	words, err := shlex.Split(rest)
	testkit.Check(s.t, err)
	argv := []string{binary(s.t), "-c", filepath.Join(s.root, "etc"), "--out=json"}
	switch kind {
	case "local":
		argv = append(argv, "--local", "--id")
	case "ssh":
		argv = append(argv, "--static")
	case "run":
		argv = append(argv, "--run")
	default:
		s.t.Fatalf("unknown step %q", kind)
	}
	return s.run(append(argv, words...)...)
}

func (s *sandbox) run(argv ...string) outcome {
	s.t.Helper()
	xssh := binary(s.t) // building it is not part of the step
	ctx, cancel := context.WithTimeout(s.t.Context(), stepLimit)
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = s.root, &stdout, &stderr, time.Second
	command.Env = append(os.Environ(), "XSSH="+xssh, "SSH_AUTH_SOCK=")
	err := command.Run()
	if ctx.Err() != nil || err != nil && !errors.As(err, new(*exec.ExitError)) && !errors.Is(err, exec.ErrWaitDelay) {
		s.t.Fatalf("%q: %v\n%s%s", argv, errors.Join(err, ctx.Err()), &stdout, &stderr)
	}
	unroot := strings.NewReplacer(s.root, "@ROOT@")
	return outcome{exit: command.ProcessState.ExitCode(), stdout: unroot.Replace(stdout.String()), stderr: unroot.Replace(stderr.String())}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	testkit.Check(t, err)
	return string(content)
}
