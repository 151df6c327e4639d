package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

// backend is a host with a real package manager or init system. One suite takes every
// package manager through the same steps, and another every init system. What differs
// is in testdata/backends: shell functions that prepare the host, and look at it without xssh.
type backend struct {
	*sandbox
	name, functions string
}

func newBackend(t *testing.T, name, kind string, scripts ...string) *backend {
	b := &backend{sandbox: newSandbox(t, []string{"web1:" + kind}, nil), name: name, functions: "set -e\n"}
	for _, script := range scripts {
		b.functions += readFile(t, "testdata/backends/"+script)
	}
	b.sh("setup")
	return b
}

// part runs a subtest on the same host.
func (b *backend) part(name string, test func(*backend)) {
	b.t.Run(name, func(t *testing.T) {
		inner, box := *b, *b.sandbox
		inner.sandbox, box.t = &box, t
		test(&inner)
	})
}

func (b *backend) is(names ...string) bool { return slices.Contains(names, b.name) }

func (b *backend) sh(script string) string {
	b.t.Helper()
	got := b.step("sh web1 " + b.functions + script)
	if got.exit != 0 {
		b.t.Fatalf("%s: exit status %d\n%s%s", script, got.exit, got.stdout, got.stderr)
	}
	return strings.TrimSpace(got.stdout)
}

// prints checks a script's output, with "; " between its lines.
func (b *backend) prints(script, want string) {
	b.t.Helper()
	if got := strings.ReplaceAll(b.sh(script), "\n", "; "); got != want {
		b.t.Errorf("%s\n got %s\nwant %s", script, got, want)
	}
}

// returns calls a function, and checks that its result has all that the JSON does.
func (b *backend) returns(function, arguments, result string) {
	b.t.Helper()
	ok := true
	for _, fault := range (want{OK: &ok, Has: json.RawMessage(`{"web1": ` + result + `}`)}).faults(b.step("ssh web1 "+function+" "+arguments), true) {
		b.t.Errorf("%s %s\n%s", function, arguments, fault)
	}
}

// refuses calls a function, and checks that it fails with those words.
func (b *backend) refuses(function, arguments, words string) {
	b.t.Helper()
	if got := b.step("ssh web1 " + function + " " + arguments); got.exit == 0 || !strings.Contains(got.stdout+got.stderr, words) {
		b.t.Errorf("%s %s: exit status %d, want a failure with %q\n%s%s", function, arguments, got.exit, words, got.stdout, got.stderr)
	}
}

type lastReturn struct {
	Result   *bool
	Changes  map[string]any
	Comment  string
	Warnings []string
	RunNum   int `json:"__run_num__"`
	Duration float64
}

func (r lastReturn) changed() string { return strings.Join(slices.Sorted(maps.Keys(r.Changes)), " ") }

// last returns what came of the last state of a run.
func (b *backend) last(command string) lastReturn {
	b.t.Helper()
	got := b.step("ssh web1 " + command)
	var hosts map[string]map[string]lastReturn
	if err := json.Unmarshal([]byte(got.stdout), &hosts); err != nil || len(hosts["web1"]) == 0 {
		b.t.Fatalf("%s: %v\n%s%s", command, err, got.stdout, got.stderr)
	}
	return slices.MaxFunc(slices.Collect(maps.Values(hosts["web1"])), func(a, b lastReturn) int { return a.RunNum - b.RunNum })
}

func (b *backend) single(function, arguments string) lastReturn {
	b.t.Helper()
	return b.last("state.single " + function + " " + arguments)
}

// changes applies a state, which must succeed with those keys in its changes.
func (b *backend) changes(function, arguments, keys string) lastReturn {
	b.t.Helper()
	got := b.single(function, arguments)
	if got.Result == nil || !*got.Result || got.changed() != keys {
		b.t.Errorf("%s %s changed %q, want a success that changes %q\n%s", function, arguments, got.changed(), keys, got.Comment)
	}
	return got
}

// predicts makes a dry run of a state, which must be pending with those keys in its changes.
func (b *backend) predicts(function, arguments, keys string) {
	b.t.Helper()
	if got := b.single(function, arguments+" test=True"); got.Result != nil || got.changed() != keys {
		b.t.Errorf("%s %s predicted %q, want %q\n%s", function, arguments, got.changed(), keys, got.Comment)
	}
}

// converges is changes, and then a second run that changes nothing.
func (b *backend) converges(function, arguments, keys string) {
	b.t.Helper()
	b.changes(function, arguments, keys)
	b.changes(function, arguments, "")
}

func (b *backend) wantFailure(got lastReturn, words string) {
	b.t.Helper()
	if got.Result == nil || *got.Result || !strings.Contains(got.Comment, words) {
		b.t.Errorf("got %q with the changes %v, want a failure with %q", got.Comment, got.Changes, words)
	}
}

func (b *backend) fails(function, arguments, words string) {
	b.t.Helper()
	b.wantFailure(b.single(function, arguments), words)
}

func TestPackageManagers(t *testing.T) {
	t.Parallel()
	for _, m := range [][3]string{{"dnf", "dnf", "rpm.sh"}, {"zypper", "zypper", "rpm.sh"}, {"apt", "debian", "apt.sh"}, {"pacman", "pacman", "pacman.sh"}} {
		t.Run(m[0], func(t *testing.T) {
			t.Parallel()
			b := newBackend(t, m[0], m[1], m[2], "packages.sh")
			b.part("install and remove", testInstallAndRemove)
			b.part("one transaction", testOneTransaction)
			b.part("newest versions", testNewestVersions)
			b.part("names", testNames)
			b.part("holds", testHolds)
			b.part("unreachable repository", testUnreachableRepository)
			b.part("repositories", testRepositories)
			b.part("its own", map[string]func(*backend){"apt": testApt, "dnf": testDnf, "zypper": testZypper, "pacman": testPacman}[b.name])
		})
	}
}

func TestInitSystems(t *testing.T) {
	t.Parallel()
	for _, m := range [][2]string{{"systemd", "systemd"}, {"openrc", "openrc"}, {"sysv", "debian"}} {
		t.Run(m[0], func(t *testing.T) {
			t.Parallel()
			b := newBackend(t, m[0], m[1], m[0]+".sh", "services.sh")
			b.part("states", testServiceStates)
			b.part("reactions", testServiceReactions)
			b.part("dies at once", testServiceThatDies)
			b.part("functions", testServiceFunctions)
			b.part("its own", map[string]func(*backend){"systemd": testSystemd, "openrc": testOpenRC, "sysv": testUnbootedSystemd}[b.name])
		})
	}
}
