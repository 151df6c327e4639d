package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/test/testkit"
)

// newOrchestration is a fleet whose hosts have grains files and run locks of their own.
func newOrchestration(t *testing.T, files map[string]string) *fleet {
	if files["roster"] == "" {
		files["roster"] = "a: {user: root}\nb: {user: root}\nc: {user: root}\n"
	}
	files["config"] += "id: controller\nstate_queue: true\n"
	return newFleet(t, files)
}

// orchestrate runs salt/orch.sls, and returns each step's status with those of its hosts, and all that was printed.
func (f *fleet) orchestrate(wantStatus int, args ...string) (steps []string, printed string) {
	f.t.Helper()
	stdout, stderr := f.run(wantStatus, append([]string{"--run", "state.orchestrate", "orch", "--report", f.path("r.json")}, args...)...)
	var document struct {
		Succeeded bool
		Steps     []struct {
			ID, Status string
			Hosts      json.RawMessage
		}
	}
	testkit.Check(f.t, json.Unmarshal([]byte(f.read("r.json")), &document))
	if document.Succeeded != (wantStatus == exitOK) {
		f.t.Errorf("the report says succeeded: %t", document.Succeeded)
	}
	for _, s := range document.Steps {
		hosts := strings.NewReplacer(`"`, "", " ", "", "\n", "", "{", "", "}", "").Replace(string(s.Hosts))
		steps = append(steps, strings.TrimSpace(s.ID+" "+s.Status+" "+hosts))
	}
	return steps, stdout + stderr
}

func wantSteps(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the steps (-want +got):\n%s", diff)
	}
}

func (f *fleet) wantLogins(want int64) {
	f.t.Helper()
	if got := f.server.Logins.Load(); got != want {
		f.t.Errorf("%d logins, want %d", got, want)
	}
}

func (f *fleet) wantNoFile(name string) {
	f.t.Helper()
	if _, err := os.Stat(f.path(name)); err == nil {
		f.t.Errorf("%s was made", name)
	}
}

const failsOnB = "app: test.{{ 'fail_without_changes' if grains.id == 'b' else 'succeed_with_changes' }}"

func TestAStepFailsWithTheHostsThatItDoesNotAllowTo(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"salt/app.sls": failsOnB, "salt/orch.sls": `
strict: {salt.state: [tgt: '*', sls: app]}
counted: {salt.state: [tgt: '*', sls: app, allow_fail: 1]}
named: {salt.state: [tgt: '*', sls: app, fail_minions: 'b, c']}
other: {salt.state: [tgt: '*', sls: app, fail_minions: [a]]}
unlisted: {salt.state: [tgt: [a, z], tgt_type: list, sls: app]}
optional: {salt.state: [tgt: 'z*', sls: app, expect_minions: False]}
absent: {salt.state: [tgt: [a, z], tgt_type: list, sls: app, expect_minions: False]}
by-name: {salt.function: [name: test.ping, tgt: localhost]}
untrue: {salt.function: [name: test.false, tgt: a]}
exits: {salt.function: [name: cmd.run, tgt: a, arg: [exit 3]]}
judged: {salt.function: [name: grains.get, tgt: 'a or b', tgt_type: compound, arg: [id], fail_function: pillar.get]}
`})
	steps, printed := f.orchestrate(exitFailed, "pillar={a: true}")
	const all = "a:changed,b:failed,c:changed"
	wantSteps(t, steps, "strict failed "+all, "counted changed "+all, "named changed "+all, "other failed "+all,
		"unlisted failed a:changed,z:unreachable", "optional failed", "absent failed a:changed,z:unreachable", "by-name failed", "untrue failed a:failed", "exits failed a:failed",
		"judged failed a:ok,b:failed")
	wantParts(t, printed, "It failed on b. The step allows that.", "no host matches 'localhost'", "              Summary for b",
		"even with expect_minions: False", "expect_minions: False does not")
	f.wantLogins(3)
}

func TestBatchesOfAStep(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"salt/app.sls": failsOnB, "salt/orch.sls": `
some: {salt.function: [name: cmd.run, tgt: '*', subset: 2, arg: ['echo >> @DIR@/some']]}
slow: {salt.function: [name: test.sleep, tgt: a, arg: [1], timeout: 0.01]}
rolling: {salt.state: [tgt: '*', sls: app, batch: 1, failhard: True]}
later: {salt.function: [name: test.ping, tgt: c]}
`})
	steps, _ := f.orchestrate(exitFailed)
	if len(f.read("some")) != 2 {
		t.Errorf("the subset: %s", steps[0])
	}
	wantSteps(t, steps[1:], "slow changed a:ok", "rolling failed a:changed,b:failed,c:skipped", "later skipped c:skipped")
}

func TestAStepsTimeoutLengthensTheWaitForALogin(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"roster": "a: {user: root, timeout: 0.000001}\n", "salt/orch.sls": `
hasty: {salt.function: [name: test.ping, tgt: a]}
patient: {salt.function: [name: test.ping, tgt: a, timeout: 600]}
`})
	steps, _ := f.orchestrate(exitFailed)
	wantSteps(t, steps, "hasty failed a:unreachable", "patient changed a:ok")
}

func TestTestFalseOverrulesTheConfigInEveryStep(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{
		"config":         "test: True\n",
		"salt/app.sls":   "'@DIR@/{{ pillar.by }}': {file.managed: [contents: made]}",
		"salt/inner.sls": "step: {salt.state: [tgt: a, sls: app, pillar: {by: inner}]}",
		"salt/orch.sls": `
state: {salt.state: [tgt: a, sls: app, pillar: {by: state}]}
function: {salt.function: [name: state.apply, tgt: a, arg: [app], kwarg: {pillar: {by: function}}]}
inner: {salt.runner: [name: state.orchestrate, mods: inner]}
`})
	for _, test := range []string{"None", "False"} {
		f.orchestrate(exitOK, "test="+test)
		for _, name := range []string{"state", "function", "inner"} {
			if f.exists(name) != (test == "False") {
				t.Errorf("test=%s: the step %s has made its file: %t", test, name, f.exists(name))
			}
		}
	}
}

func TestStepsSeeNothingOfEarlierOnesButTheHost(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{
		"pillar/top.sls":    "base: {controller: [own]}",
		"pillar/own.sls":    "own: controller's",
		"salt/first.sls":    "{% do salt['environ.setval']('XSSH_STEP', 'first') %}\n'@DIR@/first': {file.managed: [contents: '{{ pillar.step }}']}",
		"salt/second.sls":   "'@DIR@/second': {file.managed: [contents: '{{ pillar | length }} <{{ salt['environ.get']('XSSH_STEP') }}>']}",
		"salt/artifact.sls": "'@DIR@/shipped': {file.managed: [source: 'salt://built']}",
		"salt/orch.sls": `
first: {salt.state: [tgt: a, sls: first, pillar: {step: {{ pillar.own | length }}}]}
second: {salt.state: [tgt: a, sls: second]}
too-early: {salt.state: [tgt: a, sls: artifact]}
build: {cmd.run: [name: 'echo built > @DIR@/salt/built; echo "d: {user: root}" >> @DIR@/roster']}
ship: {salt.state: [tgt: 'a,d', tgt_type: list, sls: artifact, batch: 1]}
`})
	steps, _ := f.orchestrate(exitFailed)
	wantSteps(t, steps, "first changed a:changed", "second changed a:changed", "too-early failed a:failed", "build changed", "ship changed a:changed,d:ok")
	if got := f.read("first") + f.read("second") + f.read("shipped"); got != "12\n0 <>\nbuilt\n" {
		t.Errorf("the steps wrote %q", got)
	}
	f.wantLogins(2)
}

func TestParallelStepsShareALoginAndRetriesCount(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"salt/orch.sls": `
{% for own, other in ['xy', 'yx'] %}
{{ own }}:
  salt.function:
    - name: cmd.run
    - tgt: a
    - arg: ['touch {{ own }}; until [ -e {{ other }} ]; do sleep 0.01; done', cwd=@DIR@]
    - kwarg: {timeout: 120}
    - parallel: True
{% endfor %}
again:
  salt.function:
    - name: cmd.run
    - tgt: a
    - arg: ['! mkdir @DIR@/tried']
    - retry: {attempts: 2, interval: 0}
    - require: [salt: x, salt: y]
`})
	steps, _ := f.orchestrate(exitOK)
	wantSteps(t, steps[2:], "again changed a:changed")
	f.wantLogins(1)
}

func TestPrereqAndOnchangesAcrossSteps(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"salt/app.sls": "'@DIR@/app': {file.managed: [contents: new]}", "salt/orch.sls": `
upgrade: {salt.state: [tgt: a, sls: app, test: False]}
drain: {salt.function: [name: cmd.run, tgt: b, arg: ['test ! -e @DIR@/app && touch @DIR@/drained'], prereq: [salt: upgrade]]}
restore: {salt.function: [name: cmd.run, tgt: b, arg: ['true'], onchanges: [salt: drain]]}
`})
	busy := []string{"drain changed b:changed", "upgrade changed a:changed", "restore changed b:changed"}
	steps, printed := f.orchestrate(exitOK, "test=True")
	wantSteps(t, steps, busy...)
	wantParts(t, printed, "3 steps: 3 would change")
	f.wantNoFile("app")
	f.wantNoFile("drained")
	steps, _ = f.orchestrate(exitOK)
	wantSteps(t, steps, busy...)
	steps, _ = f.orchestrate(exitOK)
	wantSteps(t, steps, "drain ok", "upgrade ok a:ok", "restore ok")
}

func TestFaultsOfStepsAreFoundBeforeTheFirstRuns(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{})
	for step, want := range map[string]string{
		"salt.function: [name: cmd.rnu, tgt: a]":                           `did you mean "cmd.run"`,
		"salt.function: [name: file.read, tgt: a, kwarg: {pth: x}]":        "pth",
		"salt.function: [name: cmd.run, tgt: a, arg: [x, test=True]]":      "no dry run",
		"salt.function: [name: test.ping, tgt: a, fail_function: no.such]": "no.such",
		"salt.state: [tgt: a]":                                              "sls, top or highstate",
		"salt.state: [tgt: a, sls: x, allow_fial: 1]":                       "allow_fail",
		"salt.state: [tgt: a, sls: x, batch: many]":                         "many",
		"salt.state: [tgt: a, sls: x, ret: mysql]":                          "ret",
		"salt.state: [tgt: a, sls: x, roster: scan]":                        "scan",
		"salt.runner: [name: cloud.map_run]":                                "cloud.map_run",
		"salt.wheel: [name: key.accept]":                                    "salt.wheel",
		"salt.wait_for_event: [name: salt/cloud/*/created, id_list: [a]]":   "salt/cloud/*/created",
		"salt.wait_for_event: [name: salt/minion/web*/start, id_list: [a]]": "never the start of a",
	} {
		f.write("salt/orch.sls", "first: {cmd.run: [name: touch @DIR@/ran]}\nsecond: {"+step+"}\n")
		steps, printed := f.orchestrate(exitFailed)
		wantSteps(t, steps, "orch failed")
		wantParts(t, printed, "orch.sls:2", want)
		f.wantNoFile("ran")
	}
	f.wantLogins(0)
	f.write("salt/orch.sls", "step: {salt.function: [name: test.ping, tgt: a]}")
	stdout, _ := f.run(exitFailed, "--offline", "a", "state.check", "orch")
	wantParts(t, stdout, "xssh --run state.orchestrate")
}

func TestTargetsOnWhatOnlyHostsKnow(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{
		"roster":         "a: {grains: {rack: 1}}\nb: {user: root}\ndown: {port: 9}\n",
		"pillar/top.sls": "base: {b: [db]}",
		"pillar/db.sls":  "role: db",
		"salt/orch.sls": `
roster: {salt.function: [name: test.ping, tgt: 'rack:1', tgt_type: grain]}
live: {salt.function: [name: test.ping, tgt: 'not down and G@saltversion:3* and not a', tgt_type: compound]}
pillar: {salt.function: [name: test.ping, tgt: 'role:db', tgt_type: pillar]}
unknown: {salt.function: [name: test.ping, tgt: 'saltversion:3*', tgt_type: grain]}
`})
	steps, printed := f.orchestrate(exitFailed)
	wantSteps(t, steps, "roster changed a:ok", "live changed b:ok", "pillar changed b:ok", "unknown failed a:ok,b:ok,down:unreachable")
	wantParts(t, printed, "cannot tell whether")
}

func TestReportsCoverEveryStep(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"salt/app.sls": failsOnB, "salt/orch.sls": `
{% for host in 'abc' %}
<{{ host }}>: {salt.state: [tgt: {{ host }}, sls: app, require: {{ [] if loop.first else [{'salt': '<' ~ loop.previtem ~ '>'}] }}]}
{% endfor %}
twice: {salt.state: [tgt: a, sls: app]}
`})
	_, printed := f.orchestrate(exitFailed, "--report", f.path("r.xml"), "--report", f.path("r.html"), "--report", f.path("r.md"))
	wantParts(t, printed, "4 steps: 2 changed, 1 failed, 1 skipped", "failed:       <b>: b failed", "3 hosts in", "skipped:     c: <c>: Not run")
	if diff := cmp.Diff(map[string]string{"a": "changed", "b": "failed", "c": "skipped"}, f.statuses("r.json")); diff != "" {
		t.Error(diff)
	}
	wantParts(t, f.read("r.xml"), `name="state.orchestrate orch" tests="4" failures="1" errors="0" skipped="1"`, `<testsuite name="a" tests="2"`, "twice &gt; app")
	wantParts(t, f.read("r.html"), `<span class="badge skipped">skipped</span><b>&lt;c&gt;</b>`)
	wantParts(t, f.read("r.md"), "2. **failed** `<b>`: `b failed`")
	if again := testkit.Must(report.Read(f.path("r.json"))); again.Succeeded() || len(again.Steps) != 4 || again.Steps[1].Hosts["b"] != "failed" {
		t.Errorf("read back as %+v", again.Steps)
	}
	stdout, _ := f.run(exitFailed, "--run", "state.orch", "orch", "--out=grouped")
	wantParts(t, stdout, "twice > app")
}

func TestASecretOfTheOrchestrationStaysHidden(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{
		"pillar/top.sls": "base: {controller: [own]}",
		"pillar/own.sls": "url: https://shop:quince-4711-pie@db.example/",
		"salt/app.sls":   "app: {cmd.run: [name: 'echo {{ pillar.url }}']}",
		"salt/orch.sls": `
states: {salt.state: [tgt: a, sls: app, pillar: {url: {{ pillar.url }}}]}
'{{ pillar.url }}': {salt.function: [name: test.echo, tgt: a, arg: [{{ pillar.url }}]]}
`})
	_, printed := f.orchestrate(exitOK, "--report", f.path("r.html"), "--log-file", f.path("log"))
	if all := printed + f.read("r.json") + f.read("r.html") + f.read("log"); strings.Contains(all, "quince") {
		t.Errorf("the secret shows:\n%s", all)
	}
}

func TestCheckingAnOrchestrationChecksWhatItsStepsApply(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{
		"salt/app.sls":   "app: {file.managed: [name: /x, source: 'salt://{{ pillar.file }}']}",
		"salt/other.sls": "base: {'*': [missing]}",
		"salt/good.sls":  "step: {salt.state: [tgt: '*', sls: app, pillar: {file: app.sls}, remark: x]}",
		"salt/inner.sls": "deep: {salt.state: [tgt: c, top: other.sls]}",
		"salt/bad.sls": `source: {salt.state: [tgt: '[ab]', sls: app, pillar: {file: gone}]}
nobody: {salt.function: [name: test.ping, tgt: 'z*']}
outer: {salt.runner: [name: state.orch, mods: inner]}
lonely: {test.nop: [require: [salt: absent]]}
`})
	stdout, _ := f.run(exitOK, "--run", "state.check", "good", "--out=json", "--out-indent=-1")
	wantParts(t, stdout, `"steps": 1, "states": 3`, "remark")
	f.run(exitFailed, "--run", "state.check", "good", "--strict")
	stdout, _ = f.run(exitFailed, "--run", "state.check", "bad")
	wantParts(t, stdout, `bad.sls:1: "source": on a, b: app.sls:1`, "salt://gone", `bad.sls:2: "nobody": no host matches 'z*'`,
		`inner.sls:1: "deep": on c:`, "missing", "bad.sls:4")
	f.wantLogins(0)
}

func TestTheOtherFunctionsOfRun(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{
		"config":          "mine_functions: {who: [mine_function: grains.get, id]}\n",
		"roster":          "a: {grains: {rack: 1}}\ndown: {port: 9}\n",
		"pillar/top.sls":  "base: {'*': [rack]}",
		"pillar/rack.sls": "rack: {{ grains.get('rack', 0) }}",
		"salt/orch.sls":   "{% for id in salt.saltutil.runner('manage.up') %}{{ id }}-{{ salt['mine.get'](id, 'who')[id] }}: test.nop{% endfor %}",
	})
	for _, c := range []struct {
		line, want string
		status     int
	}{
		{"manage.status", `{"up": ["a"], "down": ["down"]}`, exitOK},
		{"manage.up", `["a"]`, exitOK},
		{"manage.down tgt=a", `[]`, exitOK},
		{"manage.down removekeys=True", "removekeys", exitUsage},
		{"pillar.show_pillar a", `{"rack": 1}`, exitOK},
		{"pillar.show_pillar rack=7 --offline", `{"rack": 7}`, exitOK},
		{"mine.get a who", `{"a": "a"}`, exitOK},
		{"mine.get * who", "down gave no answer", exitFailed},
		{"ssh.cmd a test.echo arg=[hi]", `"return": "hi", "retcode": 0`, exitOK},
		{"ssh.cmd * test.ping", `"retcode": 255`, exitFailed},
		{"state.orchestrate_show_sls orch", `{"controller": {"a-a":`, exitOK},
		{"test.ping", "a function of hosts", exitUsage},
		{"manage.up -b 1", "--run and --batch-size", exitUsage},
		{"manage.up --offline", "needs the hosts", exitUsage},
		{"manage.up --roster-file /none/roster", "/none/roster", exitUsage},
	} {
		stdout, stderr := f.run(c.status, append(strings.Fields(c.line), "--run", "--out=json", "--out-indent=-1")...)
		wantParts(t, stdout+stderr, c.want)
	}
}

func TestTheControllerNeedNotBeAReclassNode(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{
		"config":                  "ext_pillar: [reclass: {inventory_base_uri: '@DIR@/inventory'}]\n",
		"inventory/nodes/a.yml":   "parameters: {x: 1}",
		"inventory/classes/.keep": "",
		"salt/orch.sls":           "step: test.nop",
	})
	steps, _ := f.orchestrate(exitOK)
	wantSteps(t, steps, "step ok")
}

func TestWithoutTheKeysAnOrchestrationOnlyPredicts(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"salt/app.sls": "app: test.nop", "salt/orch.sls": `
here: {cmd.run: [name: touch @DIR@/ran]}
there: {salt.function: [name: cmd.run, tgt: a, arg: [touch @DIR@/ran]]}
states: {salt.state: [tgt: a, sls: app]}
`})
	_, stderr := f.run(exitUsage, "--run", "--no-decrypt", "state.orch", "orch")
	wantParts(t, stderr, "test=True")
	f.run(exitUsage, "--run", "--no-decrypt", "ssh.cmd", "a", "cmd.run", "arg=[touch "+f.path("ran")+"]")
	f.run(exitOK, "--run", "--no-decrypt", "state.check", "orch")
	f.orchestrate(exitOK, "--no-decrypt", "test=True")
	f.wantNoFile("ran")
}

func TestTheSaltfileSectionOfSaltRun(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"Saltfile": "salt-ssh: {output: yaml, output_indent: -1}\nsalt-run: {output: json}\n"})
	if stdout, _ := f.run(exitOK, "--run", "--saltfile", f.path("Saltfile"), "manage.status", "tgt=a"); stdout != `{"up": ["a"], "down": []}`+"\n" {
		t.Errorf("got %q", stdout)
	}
}

func TestAStepWithItsOwnTestIsNotCalledChanged(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"salt/app.sls": "x: test.succeed_with_changes", "salt/orch.sls": `
look: {salt.state: [tgt: a, sls: app, test: True]}
call: {salt.function: [name: state.apply, tgt: b, arg: [app, test=True]]}
act: {salt.state: [tgt: c, sls: app]}`})
	_, printed := f.orchestrate(exitOK)
	wantParts(t, printed, "3 steps: 1 changed, 2 would change\n", "would change: look: a would change\n", ": b would change\n", " act: c changed\n", ": 2 ok, 1 changed\n")
	steps := testkit.Must(report.Read(f.path("r.json"))).Steps
	if !steps[0].Test || !steps[1].Test || steps[2].Test {
		t.Errorf("the report's steps are %+v", steps)
	}
}
