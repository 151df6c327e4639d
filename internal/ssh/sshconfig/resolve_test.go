package sshconfig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/test/testkit"
)

func write(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

var sample = map[string]string{
	"config": `# comment
Include DIR/*.conf DIR/missing
Host web* !web9
	HostName %h.Example.com
	Include DIR/inner
	Port=2200 # comment
HOST = "db one" db DB2
  hostname 10.0.0.5
  IdentityFile "/keys/a b"
Match host 10.0.0.*,other user !root,*
  Port 5
Match originalhost db !localuser nobody-at-all
  ProxyCommand nc %h %p # kept
Match exec "test %n = probe" host=probe
  User probed
Match !exec "exit 3" host neg
  User negated
Match final host web1.example.com
  ProxyJump late
Host web2.example.com
  HostKeyAlias second-pass
Match canonical originalhost web2
  IdentityFile /keys/canonical
Match all
  IdentityFile /keys/all
  ProxyJump none
  User last
`,
	"a.conf":       "Host db\r\n  User admin\r\n",
	".hidden.conf": "User hidden\n",
	"inner":        "User inner\nHost web2\n  Port 2\nHost db\n  Port 99\n",
}

var compared = []string{"user", "hostname", "port", "identityfile", "proxycommand", "proxyjump", "hostkeyalias"}

// summary prints settings as ssh -G does.
func summary(t *testing.T, path, alias string) []string {
	config, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := config.Resolve(t.Context(), alias, LocalUser(), nil)
	if err != nil {
		t.Fatal(err)
	}
	lines := []string{"user " + s.User(), "hostname " + s.HostName(), "port " + s.Text("port", "22")}
	for _, key := range compared[3:] {
		for _, option := range s.All(key) {
			if option.Args[0] != "none" {
				lines = append(lines, key+" "+option.Args[0])
			}
		}
	}
	return lines
}

func TestResolve(t *testing.T) {
	path := filepath.Join(write(t, sample), "config")
	for alias, want := range map[string]string{
		"web1":  "user inner|hostname web1.example.com|port 2200|identityfile /keys/all",
		"web2":  "user inner|hostname web2.example.com|port 2|identityfile /keys/all|identityfile /keys/canonical|hostkeyalias second-pass",
		"web9":  "user last|hostname web9|port 22|identityfile /keys/all",
		"db":    "user admin|hostname 10.0.0.5|port 5|identityfile /keys/a b|identityfile /keys/all|proxycommand nc %h %p # kept",
		"probe": "user probed|hostname probe|port 22|identityfile /keys/all",
	} {
		if diff := cmp.Diff(strings.Split(want, "|"), summary(t, path, alias)); diff != "" {
			t.Errorf("%s: %s", alias, diff)
		}
	}
}

func TestAgreesWithSSH(t *testing.T) {
	program := testkit.NeedProgram(t, "ssh")
	path := filepath.Join(write(t, sample), "config")
	for _, alias := range []string{"web1", "web2", "web9", "WEB3", "db", "DB2", "db2", "probe", "neg", "other", "10.0.0.7"} {
		output, err := exec.Command(program, "-G", "-F", path, alias).Output()
		if err != nil {
			t.Fatal(err)
		}
		want := slices.DeleteFunc(strings.Split(string(output), "\n"), func(line string) bool {
			key, _, _ := strings.Cut(line, " ")
			return !slices.Contains(compared, key)
		})
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(summary(t, path, alias)))); diff != "" {
			t.Errorf("%s (-ssh +ours): %s", alias, diff)
		}
	}
}

func TestFaultsHavePlaces(t *testing.T) {
	for text, want := range map[string]string{
		"\nUser \"open":      "config:2: the ssh option User has a quote",
		"Port":               `config:1: the ssh option "Port" must be`,
		"Include DIR/config": "include itself",
		"Match host":         `config:1: the ssh option Match needs a value after "host"`,
		"\nMatch version a":  "config:2: Match version is not supported",
		"HostName %p":        "config:1: the ssh option HostName cannot use the token %p",
	} {
		config, err := Load(filepath.Join(write(t, map[string]string{"config": text}), "config"))
		if err == nil {
			_, err = config.Resolve(t.Context(), "web", "root", nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestCanonicalNames(t *testing.T) {
	config, err := Load(filepath.Join(write(t, map[string]string{"config": `
CanonicalizeHostname yes
CanonicalDomains none.test lan.test
Host behind
  ProxyJump gate
Host strict
  CanonicalizeFallbackLocal no
Host *.lan.test
  User lan
Match final localnetwork 127.0.0.0/8 !localnetwork 0.0.0.1
  User local
`}), "config"))
	if err != nil {
		t.Fatal(err)
	}
	config.resolves = func(_ context.Context, name string) bool {
		return slices.Contains([]string{"web.lan.test.", "behind.lan.test.", "a.b.c.lan.test."}, name)
	}
	for alias, want := range map[string]string{
		"web": "lan@web.lan.test", "other": "local@other", "behind": "local@behind", "a.b.c": "local@a.b.c", "strict": "none of the CanonicalDomains",
	} {
		s, err := config.Resolve(t.Context(), alias, "root", nil)
		if got := fmt.Sprint(err, " ", s.User(), "@", s.HostName()); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", alias, got, want)
		}
	}
}

func TestExpandPath(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	t.Setenv("KEYS", "100%")
	got, err := Tokens{'h': "web"}.ExpandPath("~/${KEYS}/%h%%")
	if want := "/home/me/100%/web%"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
