package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestStateSingleLeavesAStateItsArguments(t *testing.T) {
	f := newFleet(t, map[string]string{"old/keep": "", "old/junk": ""})
	f.run(exitOK, "--local", "--id", "me", "state.single", "file.tidied", f.path("old"), "exclude=[keep]")
	if left, _ := filepath.Glob(f.path("old/*")); len(left) != 1 || left[0] != f.path("old/keep") {
		t.Errorf("left %v", left)
	}
	wantParts(t, f.results(exitOK, "--local", "--id", "me", "state.single", "cmd.run", "echo $WORD", "env={WORD: spoken}")["local"], `"stdout": "spoken"`)
}

func TestAFunctionFailsByItsResultKey(t *testing.T) {
	f := newFleet(t, map[string]string{"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "result: false"})
	for value, want := range map[string]int{"{result: false}": exitFailed, "{success: null}": exitFailed, "{result: true}": exitOK, "{other: false}": exitOK} {
		f.run(want, "--local", "--id", "me", "slsutil.merge", "{}", value)
	}
	f.run(exitOK, "--local", "--id", "me", "pillar.items")
}

func TestASecretInAStatesNameIsHidden(t *testing.T) {
	f := newVault(t, map[string]string{
		"salt/app.sls": "login: {cmd.run: [names: ['test {{ pillar.a }} = {{ pillar.b }}', 'test {{ pillar.b }} = {{ pillar.b }}']]}",
	})
	f.write("pillar/vault.sls", fmt.Sprintf("#!yaml|age\na: %s\nb: %s", f.sealed("hunter2"), f.sealed("hunter3")))
	stdout, stderr := f.run(exitFailed, "--local", "--id", "me", "state.apply", "app", "--out=jsonl", "--report", f.path("r.xml"))
	if all := stdout + stderr + f.read("r.xml"); strings.Contains(all, "hunter") {
		t.Errorf("a secret is shown:\n%s", all)
	}
	wantParts(t, f.read("r.xml"), `tests="2" failures="1"`)
}

func TestTheConfigShapesTheHighstate(t *testing.T) {
	f := newFleet(t, map[string]string{
		"config":       "state_output: terse_id\nstate_output_profile: False\nstate_output_diff: True\nstate_tabular: True\nstate_compress_ids: True\nstate_output_pct: True",
		"salt/app.sls": "pair: {test.succeed_with_changes: [names: [a, b]]}\nquiet: test.nop",
	})
	stdout, _ := f.run(exitOK, "--local", "--id", "me", "state.apply", "app")
	wantParts(t, stdout, "local:\n      test.succeed_with_changes Changed   Name: pair (2)\n\nSummary", "Success %: 100.0")
}

func TestTheHomeKeyIsOfferedOnRequest(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": "web1: {priv: @DIR@/other}", "home/.ssh/config": ""})
	t.Setenv("HOME", f.path("home"))
	testkit.Check(t, errors.Join(f.key.Save(f.path("home/.ssh/id_rsa")), sshtest.NewKey().Save(f.path("other"))))
	f.run(exitFailed, "-r", "web1", "true")
	f.write("master.d/key.conf", "ssh_use_home_key: True")
	f.run(exitOK, "-r", "web1", "true")
}

func TestOneDryHostDoesNotMakeTheRunDry(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{
		"config": "state_queue: true", "roster": "{a: {grains: {test: true}}, b: {user: root}}", "salt/app.sls": "x: test.succeed_with_changes",
	})
	_, stderr := f.run(exitOK, "*", "state.apply", "app", "--report", f.path("r.json"))
	wantNone(t, stderr, "2 would change")
	wantParts(t, f.read("r.json"), `"test": false`)
}

func TestAPlanShowsNotesBeforeTheDiff(t *testing.T) {
	t.Parallel()
	f := newFleet(t, nil)
	shown := f.local(exitOK, "state.single", "file.managed", f.path("new"), "contents=hi", "test=True", "--out=plan")
	wantParts(t, shown, " newfile: "+f.path("new")+"\n    @@ -0,0 +1 @@\n    +hi\n")
}

func TestATildeInARootIsPointedOut(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"minion.d/roots.conf": "file_roots: {base: [~/salt]}"})
	wantParts(t, f.local(exitOK, "test.ping"), "roots.conf:1: file_roots names ~/salt, but")
}
