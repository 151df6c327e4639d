package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller"
)

func TestFlagsMayStandAnywhere(t *testing.T) {
	for line, want := range map[string]string{
		"* state.apply --out=json app": "--out=json -- * state.apply app",
		"-c/etc -ir help uptime":       "--config-dir=/etc --ignore-host-keys=true --raw=true -- help uptime",
		"h test.arg -5 --stati -- -x":  "--static=true -- h test.arg -5 -x",
		"--output txt -l debug":        "--out=txt --log-level=debug --",
	} {
		got, _, err := flagsFirst(strings.Fields(line))
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, %v", line, got, err)
		}
	}
}

func TestFunctionArguments(t *testing.T) {
	args, err := functionArgs([]string{"a == b", "12", "x==1", "test=True", "pillar={a: [1]}", "word=007"}, []string{"word"})
	got := data.Repr(data.NewList(args.Positional, args.Keywords))
	if want := "[['a == b', 12, 'x==1'], {'test': True, 'pillar': {'a': [1]}, 'word': '007'}]"; got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBadUsageRunsNothing(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": "web1: {groups: [web]}\n"})
	for line, want := range map[string]string{
		"web1":                                  "name the hosts and a function",
		"web1 state.apply nginx motd":           "join SLS names with commas",
		"web1,web2 test.ping":                   "add -L",
		"--offline web pillar.items":            "add -N",
		"--offline web2 pillar.items":           `did you mean "web1"`,
		"web1 state.apply --test":               "add test=True",
		"cli.go job.go test.ping":               "quote the target",
		"state.apply motd":                      "name the hosts first",
		"web1 uptime":                           "after cmd.run",
		"web1 file.managed /etc/motd":           "state.single file.managed",
		"--local --sudo test.ping":              "--local and --sudo",
		"web1 test.pign":                        `did you mean "test.ping"`,
		"web1 state.apply tset=True":            `did you mean "test"`,
		"web1 state.apply mock=True":            `does not support the argument "mock"`,
		"web1 state.apply test=1 test=0":        "given twice",
		"web1 test.ping --ofline":               `did you mean "--offline"`,
		"web1 test.ping --offline":              "cannot run --offline",
		"-E -L web1 test.ping":                  "--pcre and --list",
		"-N wbe test.ping":                      `did you mean "web"`,
		"-C I@role:db test.ping":                "by pillar",
		"-G os:Debian test.ping":                "grains written in the roster",
		"web1 test.ping --batch-size 0":         "more than 0",
		"web1 test.ping --max-fail 1.5":         "--max-fail",
		"web1 test.ping --max-procs 0":          "at least 1",
		"web1 test.ping --shard 3/2":            "from 1 to N",
		"web1 test.ping --out=sparkles":         "sparkles",
		"web1 test.ping --report out.pdf":       "out.pdf",
		"web1 test.ping --id x":                 "--id needs --local",
		"web1 test.ping --saltfile nowhere.yml": "nowhere.yml",
	} {
		_, stderr := f.run(exitUsage, strings.Fields(line)...)
		wantParts(t, stderr, want)
	}
	if n := f.server.Connections.Load(); n > 0 {
		t.Errorf("%d connections were made", n)
	}
}

func TestARelativeRootThatIsMissingIsNamed(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": "web1: {user: root}", "master.d/roots.conf": "pillar_roots: {base: [completion, elsewhere, /not/there]}"})
	_, stderr := f.run(exitOK, "--offline", "web1", "pillar.items")
	if wantParts(t, stderr, "roots.conf:1: pillar_roots names elsewhere"); strings.Count(stderr, "warning") != 1 {
		t.Error(stderr)
	}
}

func TestShardFromAScheduler(t *testing.T) {
	for _, c := range []struct {
		text string
		env  map[string]string
		want controller.Shard
	}{
		{"2/5", nil, controller.Shard{Index: 2, Count: 5}},
		{"auto/4", map[string]string{"JOB_COMPLETION_INDEX": "0"}, controller.Shard{Index: 1, Count: 4}},
		{"auto", map[string]string{"CI_NODE_INDEX": "3", "CI_NODE_TOTAL": "3"}, controller.Shard{Index: 3, Count: 3}},
		{"auto", map[string]string{"JOB_COMPLETION_INDEX": "0"}, controller.Shard{}},
		{"auto/4", nil, controller.Shard{}},
	} {
		got, err := parseShard(c.text, func(name string) string { return c.env[name] })
		if diff := cmp.Diff(c.want, got); diff != "" || (err == nil) != (c.want.Count > 0) {
			t.Errorf("%s with %v: %v\n%s", c.text, c.env, err, diff)
		}
	}
}
