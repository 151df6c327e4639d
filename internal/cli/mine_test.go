package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMineAsksEachHostOnce(t *testing.T) {
	f := newFleet(t, map[string]string{
		"config": "mine_functions: {where: {mine_function: grains.get, key: id}}",
		"roster": `
lb1: {user: root}
lb2: {user: root}
web1: {mine_functions: {token: [{mine_function: cmd.run}, 'echo web1 | tee -a @DIR@/asked']}}
web2: {user: root}
gone: {port: 9}`,
		"pillar/top.sls":   "base: {web2: [mine], 'lb*': [peers]}",
		"pillar/mine.sls":  "mine_functions: {token: [{mine_function: cmd.shell}, 'echo web2 | tee -a @DIR@/asked']}",
		"pillar/peers.sls": `peers: {{ salt.saltutil.runner('mine.get', tgt='lb*', fun='where').values() | list }}`,
		"salt/lb.sls": `
@DIR@/{{ grains.id }}:
  file.managed:
    - source: salt://lb.j2
    - template: jinja
    - context: {early: {{ salt['mine.get']('web*', 'token') | json }}}`,
		"salt/lb.j2":    "{{ early }} {{ salt['mine.get']('web* or lb*', 'token', 'compound') }} {{ pillar.peers }}",
		"salt/nosy.sls": "@DIR@/nosy: {file.managed: [source: salt://nosy.j2, template: jinja]}",
		"salt/nosy.j2":  "{{ salt['mine.get']('web2', 'pillar.items') }}",
	})
	f.run(exitOK, "lb*", "state.apply", "lb", "queue=True")
	const tokens = "{'web1': 'web1', 'web2': 'web2'}"
	for _, id := range []string{"lb1", "lb2"} {
		if got := f.read(id); got != tokens+" "+tokens+" ['lb1', 'lb2']" {
			t.Errorf("%s has %s", id, got)
		}
	}
	if asked := strings.Fields(f.read("asked")); len(asked) != 2 {
		t.Errorf("the hosts were asked %v", asked)
	}
	wantParts(t, f.results(exitFailed, "lb1", "mine.get", "*", "where")["lb1"], "gone gave no answer")
	wantParts(t, f.results(exitFailed, "lb1", "state.apply", "nosy")["lb1"], "only for what is in mine_functions")
}

func (f *fleet) wantResult(want string, args ...string) {
	f.t.Helper()
	if got := f.results(exitOK, args...)[args[0]]; got != want {
		f.t.Errorf("xssh %q gave %s, not %s", args, got, want)
	}
}

func TestMineMatchesTheHostsOwnGrains(t *testing.T) {
	f := newFleet(t, map[string]string{
		"config": "mine_functions: {where: {mine_function: grains.get, key: id}}",
		"roster": "{lb1: {user: root}, web1: {grains: {role: web}}, gone: {port: 9, grains: {role: db}}}",
	})
	const both = `{"lb1": "lb1", "web1": "web1"}`
	f.wantResult(both, "lb1", "mine.get", "G@kernel:* and not gone", "where", "compound")
	f.wantResult(both, "lb1", "mine.get", "G@username:* and not gone", "where", "compound") // a costly grain
	f.wantResult(both, "lb1", "mine.get", "S@127.0.0.0/8 and not gone", "where", "compound")
	f.wantResult(`{"web1": "web1"}`, "lb1", "mine.get", "role:web", "where", "grain") // the roster rules gone out
	wantParts(t, f.results(exitFailed, "lb1", "mine.get", "kernel:*", "where", "grain")["lb1"], "gone gave no answer")

	f.wantResult("{}", "lb1", "mine.get", "web1", "unrelated")
	f.wantResult("{}", "lb1", "mine.get", "db*", "wher")
	for typed, meant := range map[string]string{"wher": "where", "network.ip_adrs": "network.ip_addrs"} {
		wantParts(t, f.results(exitFailed, "lb1", "mine.get", "web1", typed)["lb1"], "did you mean", meant)
	}
}

func TestMineWhileAHostIsDown(t *testing.T) {
	const roster = "{lb1: {user: root}, web1: {user: root}, web2: {user: root}}"
	f := newFleet(t, map[string]string{
		"roster":          roster,
		"pillar/top.sls":  "base: {'web*': [mine]}",
		"pillar/mine.sls": "{private: in-the-pillar, mine_functions: {where: {mine_function: grains.get, key: id}, other: {mine_function: test.echo, text: not-asked-for}}}",
		"salt/lb.sls":     "@DIR@/lb: {file.managed: [source: salt://lb.j2, template: jinja]}",
		"salt/lb.j2":      "{{ salt['mine.get']('kernel:*', 'where', 'grain', on_error='last') | list }}",
	})
	f.run(exitOK, "lb1", "state.apply", "lb")
	f.write("roster", strings.Replace(roster, "web2: {user: root}", "web2: {port: 9}", 1))
	if _, stderr := f.run(exitOK, "lb1", "state.apply", "lb"); f.read("lb") != "['web1', 'web2']" || !strings.Contains(stderr, "last answer of web2") {
		t.Errorf("the balancer has %s\n%s", f.read("lb"), stderr)
	}
	f.wantResult(`{"web1": "web1"}`, "lb1", "mine.get", "web*", "where", "on_error=skip")
	f.run(exitFailed, "lb1", "mine.get", "web*", "where")
	wantParts(t, f.results(exitFailed, "lb1", "mine.get", "web*", "where", "on_error=skp")["lb1"], "must be fail, skip or last")

	kept, _ := filepath.Glob(f.path("var/var/cache/salt/*/xssh/mine/last/web2.json"))
	if len(kept) != 1 {
		t.Fatalf("kept %v", kept)
	}
	if text, _ := os.ReadFile(kept[0]); string(text) != `{"version": 1, "answers": {"where": "web2"}, "lacks": []}`+"\n" {
		t.Errorf("kept %s", text)
	}
	for path, want := range map[string]fs.FileMode{kept[0]: 0o600, filepath.Dir(kept[0]): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	wantParts(t, f.results(exitFailed, "lb1", "mine.get", "web*", "other", "on_error=last")["lb1"], "no earlier answer")
}

func TestMineSendAndUpdate(t *testing.T) {
	f := newFleet(t, map[string]string{
		"config": "mine_functions: {note: [{mine_function: file.read}, '@DIR@/note']}",
		"roster": "{lb1: {user: root}, web1: {user: root}}",
		"note":   "old",
		"salt/up.sls": `
{% set early = salt['mine.get']('web1', 'note').web1 %}
@DIR@/note: {file.managed: [contents: new, contents_newline: false]}
update: {module.run: [mine.update: []]}
@DIR@/seen: {file.managed: [source: salt://seen.j2, template: jinja, early: {{ early }}]}`,
		"salt/seen.j2": "{{ early }} {{ salt['mine.get']('web1', 'note').web1 }}",
	})
	if f.run(exitOK, "web1", "state.apply", "up"); f.read("seen") != "old new" {
		t.Errorf("the templates saw %s", f.read("seen"))
	}
	f.wantResult("true", "web1", "mine.send", "who", "id", "mine_function=grains.get")
	f.wantResult(`{"web1": "web1"}`, "lb1", "mine.get", "*", "who")
	f.run(exitFailed, "web1", "mine.send", "who", "false", "mine_function=cmd.run")
	f.wantResult("true", "web1", "mine.update", "mine_functions={word: [mine_function: test.echo, text: hello]}")
	f.wantResult("true", "web1", "mine.delete", "who")
	f.wantResult("{}", "lb1", "mine.get", "*", "who")
	f.wantResult(`{"web1": "hello"}`, "lb1", "mine.get", "*", "word")
	f.wantResult("true", "web1", "mine.flush")
	f.wantResult("{}", "lb1", "mine.get", "*", "word")
}
