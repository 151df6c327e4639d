package controller

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/test/sitetest"
	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// results is an Observer that keeps each host's result.
type results struct{ byID sync.Map }

func (*results) Start(int) error             { return nil }
func (*results) Step(string, string)         {}
func (*results) State(string, outcome.Event) {}
func (r *results) Done(result Result)        { r.byID.Store(result.ID, result) }

// newController returns a controller for web1 and web2, which share one SSH server in this process.
func newController(t *testing.T, options Options, tree string) (*Controller, *sshtest.Server) {
	key, home := sshtest.NewKey(), t.TempDir()
	server := testkit.Must(sshtest.Start(sshtest.Options{Home: home, Keys: []ssh.PublicKey{key.PublicKey()}}))
	t.Cleanup(func() { _ = server.Close() })
	s := sitetest.New(t, fmt.Sprintf(`-- master --
root_dir: '@ROOT@/var'
no_host_keys: true
roster_defaults: {host: 127.0.0.1, port: %d, priv: '@ROOT@/key', identities_only: true}
-- roster --
web1: {user: ops}
web2: {user: ops}
%s`, server.Port, tree))
	testkit.Check(t, key.Save(s.Config.Dir+"/key"))
	c := testkit.Must(New(t.Context(), s, options))
	t.Cleanup(func() { _, _ = c.Close(), s.Close() })
	return c, server
}

func runOn(t *testing.T, c *Controller, id, function string, args ...any) Result {
	t.Helper()
	got := new(results)
	testkit.Must(c.Run(t.Context(), Job{Target: match.Target{Kind: "glob", Expression: id}, Function: function, Args: arg.Of(args...)}, got))
	result, _ := got.byID.Load(id)
	if result.(Result).Failed() {
		t.Fatalf("%s failed: %v", function, result)
	}
	return result.(Result)
}

func TestTwoJobsShareOneConnection(t *testing.T) {
	c, server := newController(t, Options{IdleConns: 1}, `-- salt/motd.sls --
'@ROOT@/motd': {file.managed: [contents: hello]}
`)
	if got := runOn(t, c, "web1", "state.apply", "motd").Status; got != Changed {
		t.Errorf("the first job was %s", got)
	}
	if got := runOn(t, c, "web1", "file.read", c.site.Config.Dir+"/motd").Value; got != "hello\n" {
		t.Errorf("the second job read %q", got)
	}
	wantLogins := func(want int64, why string) {
		t.Helper()
		if got := server.Logins.Load(); got != want {
			t.Errorf("%d logins, want %d: %s", got, want, why)
		}
	}
	wantLogins(1, "the connection is kept")

	runOn(t, c, "web2", "test.ping")
	runOn(t, c, "web1", "test.ping")
	wantLogins(3, "only one is kept")

	server.Cut()
	runOn(t, c, "web1", "test.ping")
	wantLogins(4, "one that was lost is dialled again")
}

func TestAHostsAnswersAreKeptUntilItMayHaveChanged(t *testing.T) {
	// The pillar of another environment is compiled on the controller, so the host is not known to have changed.
	c, _ := newController(t, Options{}, `-- pillar/top.sls --
base: {'*': [behind]}
-- pillar/behind.sls --
{% if opts.pillarenv %}{% do salt['file.touch']('@ROOT@/flag') %}{% endif %}
-- salt/asks.sls --
{% set first = salt['file.file_exists']('@ROOT@/flag') %}
{% do salt['pillar.items'](pillarenv='base') %}
{% set second = salt['file.file_exists']('@ROOT@/flag') %}
{% do salt['cmd.run']('true') %}
'{{ first }} {{ second }} {{ salt['file.file_exists']('@ROOT@/flag') }}': test.nop
`)
	if got := data.Repr(runOn(t, c, "web1", "state.show_sls", "asks").Value); !strings.Contains(got, "False False True") {
		t.Errorf("got %s", got)
	}
}
