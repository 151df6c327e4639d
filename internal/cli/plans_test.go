package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/controller/planfile"
	"github.com/xssh/xssh/internal/test/testkit"
)

// savePlan plans the SLS app on this machine.
func (f *fleet) savePlan(args ...string) string {
	f.t.Helper()
	return f.local(exitOK, append([]string{"state.apply", "app", "test=True", "--save-plan", f.path("p.plan")}, args...)...)
}

func (f *fleet) applyPlan(status int, args ...string) string {
	f.t.Helper()
	return f.local(status, append([]string{"--apply-plan", f.path("p.plan")}, args...)...)
}

func (f *fleet) exists(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

func (f *fleet) replaceIn(name, old, new string) {
	f.t.Helper()
	text := f.read(name)
	if !strings.Contains(text, old) {
		f.t.Fatalf("%q is not in %s", old, name)
	}
	f.write(name, strings.ReplaceAll(text, old, new))
}

// Each edit is made between the plan and its run. The state "first" shows whether anything was changed.
func TestAPlanHoldsOnlyWhileItIsTrue(t *testing.T) {
	t.Parallel()
	const (
		template = "it: {file.managed: [name: @DIR@/it, source: salt://it.j2, template: jinja, show_changes: False]}"
		script   = "it: {cmd.script: [source: salt://it.sh, template: jinja]}"
		two      = "it: {cmd.run: [name: 'true']}\nnext: test.nop"
	)
	for name, c := range map[string]struct{ sls, file, old, new, refusal string }{
		"an argument":       {two, "salt/app.sls", "'true'", "'false'", "app.sls:2: it (cmd.run) has other arguments"},
		"a new state":       {two, "salt/app.sls", "next:", "more: test.nop\nnext:", "more (test.nop) is not in the plan"},
		"a state less":      {two, "salt/app.sls", "next: test.nop", "", "next (test.nop) was planned, and is gone"},
		"the order":         {two, "salt/app.sls", two, "next: test.nop\nit: {cmd.run: [name: 'true']}", "next (test.nop) now comes before it (cmd.run)"},
		"a comment":         {two, "salt/app.sls", "it:", "# why\n\nit:", ""},
		"a template":        {template, "salt/it.j2", "note", "remark", `it (file.managed) has another source than was planned: "salt://it.j2"`},
		"a computed import": {template, "salt/part.j2", "note", "remark", `"salt://part.j2" has changed`},
		"a hidden value":    {template, "pillar/p.sls", "1234", "1235", "it (file.managed) would not do just what was planned"},
		"unused pillar":     {template, "pillar/p.sls", "walnut", "pecan", ""},
		"a hidden old file": {template, "it", "old", "edited", "it (file.managed) would not do just what was planned"},
		"a script":          {script, "salt/it.sh", "true", "false", `it (cmd.script) has another source`},
		"a script's pillar": {script, "pillar/p.sls", "1234", "1235", "it (cmd.script) may read any of the pillar"},
		"a hidden edit": {"it: {file.replace: [name: @DIR@/it, pattern: o, repl: O, show_changes: False]}",
			"it", "old", "older", "it (file.replace) would not do just"},
		"a private copy":      {"it: {file.copy: [name: @DIR@/copy, source: @DIR@/private]}", "private", "old", "new", "it (file.copy) would not do just"},
		"a folder":            {"it: {file.recurse: [name: @DIR@/tree, source: salt://tree]}", "salt/tree/a", "a", "b", `"salt://tree/a"`},
		"a function's folder": {"it: {module.run: [cp.get_dir: [salt://tree, @DIR@/got]]}", "salt/tree/a", "a", "b", `"salt://tree/a"`},
		"drift":               {"it: {file.managed: [name: @DIR@/it, contents: old]}", "it", "old", "edited", "it (file.managed) was planned as unchanged, and is not"},
		"done by hand":        {"it: {file.managed: [name: @DIR@/it, contents: new]}", "it", "old", "new", "no longer has the change that was planned"},
		"a condition":         {"it: {cmd.run: [name: 'true', unless: grep old @DIR@/it]}", "it", "old", "new", "it (cmd.run) was planned as unchanged"},
		"a salted name": {"it: {ssh_known_hosts.present: [name: git.test, config: @DIR@/known, enc: ssh-ed25519, key: AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB]}",
			"pillar/p.sls", "walnut", "pecan", ""},
		"a module":      {two, "salt/_modules/mine2.py", "1", "2", "the tree's own modules"},
		"a frozen host": {two, "pillar/p.sls", "other", "test: true\nother", "add test=False"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, map[string]string{
				"salt/app.sls":   "first: {file.touch: [name: @DIR@/first]}\n" + c.sls,
				"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "pin: 1234\nother: walnut\npart: part",
				"salt/it.j2": "{# note #}{% include pillar.part ~ '.j2' %}", "salt/part.j2": "{# note #}{{ pillar.pin }}",
				"salt/it.sh": "#!/bin/sh\ntrue {{ pillar.pin }}", "salt/tree/a": "a", "salt/_modules/mine2.py": "x = 1",
				"it": "old\n", "private": "old",
			})
			testkit.Check(t, os.Chmod(f.path("private"), 0o600))
			f.savePlan()
			f.applyPlan(exitOK, "test=True")
			if f.replaceIn(c.file, strings.ReplaceAll(c.old, "@DIR@", f.dir), c.new); c.refusal == "" {
				f.applyPlan(exitOK)
			} else {
				wantParts(t, f.applyPlan(exitFailed), "Refused, and nothing was changed", c.refusal)
			}
			if changed := f.exists("first"); changed != (c.refusal == "") {
				t.Errorf("the host was changed: %v", changed)
			}
		})
	}
}

// The condition of "drift" edits the file when it is asked for the third time: after the plan and its check, in the run itself.
func TestAStatePlannedAsUnchangedNeedsACause(t *testing.T) {
	t.Parallel()
	const (
		drift   = "drift: {cmd.run: [name: 'false', unless: 'cd @DIR@; echo >> asked; [ $(wc -l < asked) -lt 3 ] || echo drifted > it']}\n"
		it      = "it: {file.managed: [name: @DIR@/it, contents: kept%s]}\n"
		other   = "other: {file.managed: [name: @DIR@/other, contents: x]}\n"
		stopped = "Stopped: this state was planned as unchanged"
	)
	kept := fmt.Sprintf(it, "")
	for name, c := range map[string]struct{ sls, says, holds string }{
		"no earlier change":      {drift + kept, stopped, "drifted\n"},
		"an unrelated file":      {other + drift + kept, stopped, "drifted\n"},
		"a file that it needs":   {other + drift + fmt.Sprintf(it, ", require: [other]"), stopped, "drifted\n"},
		"an unrelated command":   {"other: {cmd.run: [name: 'true > /dev/null']}\n" + drift + kept, stopped, "drifted\n"},
		"check_cmd is no way by": {drift + "it: {cmd.run: [name: 'echo ran > @DIR@/it', onlyif: grep drifted @DIR@/it, check_cmd: ['true']]}", stopped, "drifted\n"},
		"a command on its path":  {"other: {cmd.run: [name: 'echo x >@DIR@/it']}\n" + kept, "follows from that of cmd: other", "kept\n"},
		"a command that it needs": {"other: {cmd.script: [source: salt://edit.sh]}\nlink: {test.nop: [require: [other]]}\n" + fmt.Sprintf(it, ", require: [link]"),
			"follows from that of cmd: other", "kept\n"},
		"a file in its condition": {other + "it: {cmd.run: [name: 'echo ran > @DIR@/it', onlyif: test -e @DIR@/other]}", "follows from that of file: other", "ran\n"},
		"a reaction to a surprise": {"other: {cmd.run: [name: 'echo changed=yes', stateful: True]}\nit: {cmd.wait: [name: 'echo ran > @DIR@/it', watch: [other]]}",
			"follows from that of cmd: other", "ran\n"},
		"a listener":               {other + "it: {cmd.wait: [name: 'echo ran > @DIR@/it', listen: [other]]}", "listener_it", "ran\n"},
		"a step that changes none": {"it: {cmd.run: [name: 'echo ran > @DIR@/it', stateful: [test_name: echo changed=no]]}", "Succeeded: 1", "kept\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, map[string]string{"salt/app.sls": c.sls, "it": "kept\n", "salt/edit.sh": "#!/bin/sh\necho x > @DIR@/it"})
			f.savePlan()
			status := exitOK
			if c.says == stopped {
				status = exitFailed
			}
			if wantParts(t, strings.Join(strings.Fields(f.applyPlan(status)), " "), c.says); f.read("it") != c.holds {
				t.Errorf("the file holds %q", f.read("it"))
			}
		})
	}
}

func TestAPlanHoldsAStateInPython(t *testing.T) {
	t.Parallel()
	testkit.NeedProgram(t, "python3")
	f := newFleet(t, map[string]string{
		"salt/app.sls": "old: {flag.up: [name: @DIR@/old]}\nnew: {flag.up: [name: @DIR@/new]}", "old": "",
		"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "word: one",
		"salt/_states/flag.py": `import os
def up(name):
    changes = {} if os.path.exists(name) else {"new": name}
    if not __opts__["test"]:
        with open(name, "w") as flag:
            flag.write(__pillar__["word"])
    return {"name": name, "changes": changes, "comment": "", "result": None if changes and __opts__["test"] else True}`,
	})
	f.savePlan()
	f.write("pillar/p.sls", "word: two")
	wantParts(t, f.applyPlan(exitFailed), "new (flag.up) may read any of the pillar")
	f.write("pillar/p.sls", "word: one")
	if f.applyPlan(exitOK); f.read("new") != "one" || f.read("old") != "" {
		t.Errorf("the files hold %q and %q", f.read("new"), f.read("old"))
	}
}

func TestAPlanHoldsNoSecretAndNoticesItsRotation(t *testing.T) {
	t.Parallel()
	v := newVault(t, map[string]string{"salt/app.sls": `
conf: {file.managed: [name: @DIR@/conf, contents_pillar: 'db:pw']}
{{ pillar.db.host }}-{{ pillar.word }}: {file.managed: [name: @DIR@/plain, contents_pillar: word]}`})
	v.setPassword("hunter2")
	v.write("p.plan", "an old file that all may read")
	v.savePlan("pillar={word: marzipan}")
	if info := testkit.Must(os.Stat(v.path("p.plan"))); info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
	wantNone(t, v.read("p.plan"), "hunter2", "marzipan", "db1-")
	// Even its key opens no secret.
	file := testkit.Must(planfile.Read(v.path("p.plan")))
	wantNone(t, string(testkit.Must(json.Marshal(testkit.Must(file.Open(file.NamedKey()))))), "hunter2")

	shown, _ := v.run(exitOK, "--show-plan", v.path("p.plan"))
	wantParts(t, shown, "would change: conf (file.managed)", "+marzipan", "Plan: 2 states to change on 1 host")

	v.setPassword("hunter3")
	refused := v.applyPlan(exitFailed)
	wantParts(t, refused, "conf (file.managed) would not do just what was planned")
	wantNone(t, refused, "hunter")
	v.setPassword("hunter2") // encrypted anew
	if v.applyPlan(exitOK); v.read("conf") != "hunter2\n" || v.read("plain") != "marzipan\n" {
		t.Errorf("the files hold %q and %q", v.read("conf"), v.read("plain"))
	}
	wantParts(t, v.applyPlan(exitFailed), "no longer has the change")

	testkit.Check(t, os.Remove(file.KeyFile))
	shown, warning := v.run(exitOK, "--show-plan", v.path("p.plan"))
	wantParts(t, shown+warning, "only the outline", "would change: conf (file.managed)", "would change: the state at app.sls:3")
	wantParts(t, v.applyPlan(exitUsage), "a key that this controller does not have", planfile.KeyVariable)
}

func TestAPlanGoesOnWithoutTheHostsThatItRefuses(t *testing.T) {
	t.Parallel()
	const roster = "a1: {user: root}\na2: {user: root}\na3: {user: root}\na4: {user: root}\n"
	f := newFleet(t, map[string]string{
		"roster":       roster + "broken: {user: root}\nleft: {user: root}\nmoved: {user: root}",
		"salt/app.sls": "it: {file.managed: [name: @DIR@/{{ grains.id }}, contents: {{ nothing if grains.id == 'broken' else 'x' }}]}",
	})
	plan := f.path("p.plan")
	stdout, _ := f.run(exitFailed, "*", "state.test", "app", "queue=True", "--save-plan", plan, "--out=plan")
	wantParts(t, stdout, "Plan: 6 states to change on 6 hosts, 1 host did not run, 0 hosts unchanged.")
	f.write("roster", roster+"broken: {user: root}\nmoved: {host: localhost}\njoined: {user: root}")
	f.replaceIn("salt/app.sls", "nothing", "'x'")
	f.write("a2", "by hand")

	f.run(exitFailed, "--apply-plan", plan, "--batch-size", "1", "--max-fail", "0", "--report", f.path("r.json"))
	want := "map[a1:changed a2:failed a3:skipped a4:skipped broken:skipped joined:not_targeted left:unreachable moved:skipped]"
	if got := fmt.Sprint(f.statuses("r.json")); got != want {
		t.Errorf("in batches: %s", got)
	}
	stdout, _ = f.run(exitFailed, "--apply-plan", plan)
	wantParts(t, stdout, "nothing was planned for it", "its address or port", "left is in the list but not in the roster")
	if f.read("a2") != "by hand" || !f.exists("a3") || !f.exists("a4") || f.exists("broken") || f.exists("moved") || f.exists("joined") {
		t.Errorf("the wrong hosts were changed:\n%s", stdout)
	}
}

func TestAPlanGivesTheHostNoFileThatItDoesNotPin(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{
		"salt/app.sls": "it: {cmd.script: [source: salt://it.sh, template: jinja, context: {part: parts/one}]}",
		"salt/it.sh":   "#!/bin/sh\n{% include part ~ '.sh' %}", "salt/parts/one.sh": "touch @DIR@/ran",
	})
	f.savePlan()
	if wantParts(t, f.applyPlan(exitFailed), `"salt://parts/one.sh" is not in the plan`); f.exists("ran") {
		t.Error("the script ran")
	}
	f.replaceIn("salt/app.sls", "parts/one", "parts/one, needs: 'salt://parts'")
	f.savePlan()
	if f.applyPlan(exitOK); !f.exists("ran") {
		t.Error("the script did not run")
	}
}

func TestBadPlansAndFlagsRunNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"salt/app.sls": "it: {file.touch: [name: @DIR@/it]}", "roster": "me: {user: root}"})
	f.savePlan()
	plan, good := f.path("p.plan"), f.read("p.plan")
	sealedAt := strings.Index(good, `"sealed": "`) + 40
	for text, complaint := range map[string]string{
		"": "damaged", good[:len(good)/2]: "damaged", "[]": "damaged", `{"version": 1}`: "not a plan",
		strings.Replace(good, `"version": 1`, `"version": 2`, 1): "version 2",
		strings.Replace(good, `"me"`, `"you"`, 1):                "damaged",
		good[:sealedAt] + "AAAA" + good[sealedAt:]:               "damaged",
	} {
		f.write("p.plan", text)
		wantParts(t, f.applyPlan(exitUsage), plan, complaint)
		wantParts(t, f.local(exitUsage, "--show-plan", plan), plan, complaint)
	}
	f.write("p.plan", "\ufeff"+strings.ReplaceAll(good, "\n", "\r\n\r\n"))
	for line, complaint := range map[string]string{
		"--local state.apply app --save-plan PLAN":                 "add test=True",
		"--local test.ping --save-plan PLAN":                       "a function that applies states",
		"--local state.show_sls app test=True --save-plan PLAN":    "a function that applies states",
		"-r me true --save-plan PLAN":                              "a function that applies states",
		"--local state.test app --save-plan PLAN/below":            "cannot write",
		"--local state.test app --no-decrypt --save-plan PLAN":     "--no-decrypt",
		"--local state.test app --undoable --save-plan PLAN":       "give it with --apply-plan",
		"--local --id me --apply-plan PLAN state.apply":            "takes only test",
		"--local --id me --apply-plan PLAN pillar={}":              "takes only test",
		"--local --id me --apply-plan PLAN --save-plan PLAN.other": "takes no flag",
		"--local --id you --apply-plan PLAN":                       "not for you",
		"--apply-plan PLAN":                                        "made with --local",
		"--apply-plan PLAN --ssh":                                  "--ssh and --apply-plan cannot",
		"--apply-plan PLAN.missing":                                "no such file",
		"--show-plan PLAN --apply-plan PLAN":                       "--show-plan and --apply-plan cannot",
	} {
		_, stderr := f.run(exitUsage, strings.Fields(strings.ReplaceAll(line, "PLAN", plan))...)
		wantParts(t, stderr, complaint)
	}
	if f.exists("it") {
		t.Error("a state ran")
	}
	if f.applyPlan(exitOK); !f.exists("it") {
		t.Error("the plan, as Windows would save it, was not applied")
	}
}

func TestAFailedStateGivesItsLineInEveryFormat(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"salt/app/init.sls": "{% for i in range(3) %}\nok{{ i }}: test.nop\n{% endfor %}\nbad:\n  test.fail_without_changes: []"})
	const place = "app/init.sls:5"
	for _, flag := range []string{"--out=highstate", "--state-output=terse", "--out=nested", "--out=grouped", "--out=plan", "--out=txt", "--out=table"} {
		stdout, _ := f.run(exitFailed, "--local", "state.apply", "app", flag)
		if strings.Count(stdout, "init.sls") != 1 || !strings.Contains(stdout, place) {
			t.Errorf("%s:\n%s", flag, stdout)
		}
	}
	f.write("roster", "web1: {user: root}")
	files := []string{"r.html", "r.xml", "r.md", "log"}
	_, rollCall := f.run(exitFailed, "web1", "state.test", "app", "queue=True", "--log-file", f.path("log"),
		"--report", f.path(files[0]), "--report", f.path(files[1]), "--report", f.path(files[2]))
	wantParts(t, rollCall, "state bad at "+place)
	for _, name := range files {
		wantParts(t, f.read(name), place)
	}
	for _, format := range []string{"table", "plan"} {
		wantParts(t, f.local(exitFailed, "inventory.status", "app", "--out", format), place)
	}
}

func TestThePlanFormatAndTheDiffsOfDrift(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{
		"roster": "db1: {user: root}\nweb1: {user: root}\nweb2: {user: root}", "motd": "old\n",
		"salt/app.sls": "quiet: test.nop\n{% if 'web' in grains.id %}motd: {file.managed: [name: @DIR@/motd, contents: new]}{% endif %}",
	})
	stdout, _ := f.run(exitOK, "*", "state.test", "app", "queue=True", "--out=plan")
	const diff = "@@ -1 +1 @@\n-old\n+new\n"
	want := "web1, web2 (2 hosts):\n  would change: motd (file.managed): " + f.path("motd") + "\n    @@ -1 +1 @@\n    -old\n    +new\n\n" +
		"Plan: 2 states to change on 2 hosts, 1 host unchanged.\n"
	if stdout != want {
		t.Errorf("got:\n%s", stdout)
	}
	status := f.results(exitDrift, "*", "inventory.status", "app", "queue=True")
	wantParts(t, status["web1"], `"diffs": {"motd": `+fmt.Sprintf("%q", diff))
	wantNone(t, status["db1"], "diffs")
	table, _ := f.run(exitDrift, "*", "inventory.status", "app", "queue=True")
	wantNone(t, table, "diffs")

	stdout, _ = f.run(exitOK, "web1", "state.apply", "app", "queue=True", "--out=plan")
	wantParts(t, stdout, "changed: motd", "+new", "Total: 1 state changed on 1 host, 0 hosts unchanged.")
	if stdout, _ = f.run(exitOK, "*", "state.apply", "app", "queue=True", "--out=plan"); stdout != "No changes: 3 hosts unchanged.\n" {
		t.Errorf("got:\n%s", stdout)
	}
}
