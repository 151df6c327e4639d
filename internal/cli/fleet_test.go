package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/test/sshtest"
)

// fleet is a Salt directory with an SSH server in process, which any number of ids may share.
type fleet struct {
	t      *testing.T
	dir    string
	key    sshtest.Key
	known  string
	server *sshtest.Server
}

func newFleet(t *testing.T, files map[string]string) *fleet {
	f := &fleet{t: t, dir: t.TempDir(), key: sshtest.NewKey()}
	if err := f.key.Save(f.path("key")); err != nil {
		t.Fatal(err)
	}
	f.server = f.startServer(sshtest.Options{})
	config := files["config"] + fmt.Sprintf(`
root_dir: @DIR@/var
file_roots: {base: [@DIR@/salt]}
pillar_roots: {base: [@DIR@/pillar]}
roster_defaults: {host: 127.0.0.1, port: %d, priv: @DIR@/key, ssh_options: [UserKnownHostsFile=@DIR@/known_hosts]}
`, f.server.Port)
	f.write("pillar/.keep", "")
	f.write("master", config)
	f.write("minion", config)
	for name, text := range files {
		f.write(name, text)
	}
	return f
}

func (f *fleet) startServer(options sshtest.Options) *sshtest.Server {
	options.Home, options.Keys = f.t.TempDir(), []ssh.PublicKey{f.key.PublicKey()}
	server, err := sshtest.Start(options)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = server.Close() })
	f.known += server.KnownHostsLine()
	f.write("known_hosts", f.known)
	return server
}

func (f *fleet) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fleet) write(name, text string) {
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o755); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(f.path(name), []byte(strings.ReplaceAll(text, "@DIR@", f.dir)), 0o755); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) read(name string) string {
	content, err := os.ReadFile(f.path(name))
	if err != nil {
		f.t.Fatal(err)
	}
	return string(content)
}

type lockedText struct {
	sync.Mutex
	strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.Builder.Write(p)
}

// run demands an exit status, and returns stdout and stderr.
func (f *fleet) run(wantStatus int, args ...string) (string, string) {
	f.t.Helper()
	var stdout, stderr lockedText
	if status := Main(append([]string{"-c", f.dir}, args...), &stdout, &stderr); status != wantStatus {
		f.t.Fatalf("xssh %q exited %d, not %d\n%s%s", args, status, wantStatus, stdout.String(), stderr.String())
	}
	return stdout.String(), stderr.String()
}

// results returns each host's result as compact JSON.
func (f *fleet) results(wantStatus int, args ...string) map[string]string {
	f.t.Helper()
	stdout, _ := f.run(wantStatus, append([]string{"--out=json", "--static", "--out-indent=-1"}, args...)...)
	var hosts map[string]json.RawMessage
	if err := json.Unmarshal([]byte(stdout), &hosts); err != nil {
		f.t.Fatalf("%v\n%s", err, stdout)
	}
	texts := map[string]string{}
	for id, raw := range hosts {
		texts[id] = string(raw)
	}
	return texts
}

// statuses reads a JSON report.
func (f *fleet) statuses(name string) map[string]string {
	var document struct {
		Hosts map[string]struct{ Status string }
	}
	if err := json.Unmarshal([]byte(f.read(name)), &document); err != nil {
		f.t.Fatal(err)
	}
	statuses := map[string]string{}
	for id, host := range document.Hosts {
		statuses[id] = host.Status
	}
	return statuses
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
