package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/gittest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// newRepo is a fleet whose folder is a repository, with all that it holds committed.
func newRepo(t *testing.T, files map[string]string) *fleet {
	t.Helper()
	all := map[string]string{".gitignore": "var\nout\nprivate*\n*.md\n", "roster": "{web1: {user: root}}", "salt/top.sls": "base: {'*': [app]}", "pillar/top.sls": "base: {'*': [app]}", "pillar/app.sls": "{port: 80, idle: 1}"}
	maps.Copy(all, files)
	f := newFleet(t, all)
	gittest.Init(t, f.dir).Commit()
	return f
}

func (f *fleet) git(args ...string) string { return gittest.Init(f.t, f.dir).Git(args...) }

func (f *fleet) commit() { gittest.Init(f.t, f.dir).Commit() }

type hostDiff struct {
	Status, Diff                             string
	Added, Removed, Changed, Unknown, Errors []string
}

// String is as in "differs +new -gone ~edited ?unsure".
func (d hostDiff) String() string {
	text := d.Status
	for i, ids := range [][]string{d.Added, d.Removed, d.Changed, d.Unknown} {
		for _, id := range ids {
			text += " " + "+-~?"[i:i+1] + id
		}
	}
	return text
}

func (f *fleet) diffs(status int, args ...string) map[string]hostDiff {
	f.t.Helper()
	diffs := map[string]hostDiff{}
	for id, text := range f.results(status, args...) {
		var d hostDiff
		if err := json.Unmarshal([]byte(text), &d); err != nil {
			d = hostDiff{Status: "error", Diff: text}
		}
		diffs[id] = d
	}
	return diffs
}

func (f *fleet) wantDiff(status int, want string, args ...string) map[string]hostDiff {
	f.t.Helper()
	diffs := f.diffs(status, args...)
	if got := strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(diffs), "map["), "]"); got != want {
		f.t.Errorf("got %s, not %s\n%#v", got, want, diffs)
	}
	return diffs
}

var offlineDiff = []string{"--offline", "*", "state.diff", "HEAD"}

func TestDiffFindsWhatAHostWouldGet(t *testing.T) {
	t.Parallel()
	const (
		sls, template, pillar = "salt/app.sls", "salt/t", "pillar/app.sls"
		managed               = "s: {file.managed: [name: /etc/x, source: salt://t, template: jinja]}"
		newPort, newIdle      = "{port: 81, idle: 1}", "{port: 80, idle: 2}"
		asks                  = "{{ salt['cmd.run']('id') }}"
	)
	type tree = map[string]string
	tests := []struct {
		name          string
		before, after tree
		status        int
		want          string
		shows, hides  string
	}{
		{"layout", tree{sls: "s: {cmd.run: [name: a, cwd: /]}"}, tree{sls: "include: [other]", "salt/other.sls": "# moved\ns:\n  cmd:\n  - run\n  - cwd: /\n  - name: 'a'\n  - order: 7", pillar: newPort}, exitOK, "same", "", ""},
		{"type", tree{sls: "s: {test.nop: [n: 1]}"}, tree{sls: "s: {test.nop: [n: true]}"}, exitDrift, "differs ~s", "n: true", ""},
		{"renamed", tree{sls: "s: {pkg.installed: [name: a]}"}, tree{sls: "s: {pkg.latest: [name: b]}"}, exitDrift, "differs ~s", "-fun: installed\n-name: a\n+fun: latest", ""},
		{"order", tree{sls: "{a: test.nop, b: test.nop, c: test.nop}"}, tree{sls: "{b: test.nop, c: test.nop, a: test.nop}"}, exitDrift, "differs ~a", "-first\n+after c", ""},
		{"inserted", tree{sls: "{a: test.nop, c: test.nop}"}, tree{sls: "{a: test.nop, b: test.nop, c: test.nop}"}, exitDrift, "differs +b", "", ""},
		{"out of a required sls", tree{sls: "{include: [lib], s: {test.nop: [watch: [sls: lib]]}}", "salt/lib.sls": "{a: test.nop, b: test.nop}"},
			tree{sls: "{include: [lib], b: test.nop, s: {test.nop: [watch: [sls: lib]]}}", "salt/lib.sls": "{a: test.nop}"}, exitDrift, "differs ~b", "", ""},
		{"no states", tree{sls: "a: test.nop"}, tree{"salt/top.sls": "base: {}"}, exitDrift, "differs -a", "", ""},
		{"import", tree{sls: managed, template: "{% include 'i' %}\n", "salt/i": "a"}, tree{"salt/i": "b"}, exitDrift, "differs ~s", "-a\n+b\n", ""},
		{"template comment", tree{sls: managed, template: "{{ pillar.port }}"}, tree{template: "{# port #}{{ pillar['port'] }}", pillar: newIdle}, exitOK, "same", "", ""},
		{"paths", tree{sls: "s: {test.nop: [a: {{ tplpath }}, b: {{ opts.file_roots.base }}]}"}, nil, exitOK, "same", "", ""},
		{"unused source", tree{sls: "s: {file.managed: [name: /x, source: [salt://no, salt://a, salt://b]]}", "salt/a": "a", "salt/b": "b"}, tree{"salt/b": "c"}, exitOK, "same", "", ""},
		{"nearer source", tree{sls: "s: {file.managed: [name: /x, source: [salt://a, salt://b]]}", "salt/b": "b\n"}, tree{"salt/a": "a\n"}, exitDrift, "differs ~s", "-b\n+a\n", ""},
		{"binary", tree{sls: managed, template: "\xff\x00a"}, tree{template: "\xff\x00b"}, exitDrift, "differs ~s", "binary", ""},
		{"folder", tree{sls: "s: {file.recurse: [name: /d, source: salt://d]}", "salt/d/a": "a"}, tree{"salt/d/sub/b": "b\n"}, exitDrift, "differs ~s", "/d/sub/b\n@@ -0,0 +1 @@\n+b", ""},
		{"excluded", tree{sls: "s: {file.recurse: [name: /d, source: salt://d, exclude_pat: b]}", "salt/d/a": "a"}, tree{"salt/d/b": "b"}, exitOK, "same", "", ""},
		{"other argument", tree{sls: "s: {pkgrepo.managed: [name: deb http://example.com a b, key_url: salt://k]}", "salt/k": "a\n"}, tree{"salt/k": "b\n"}, exitDrift, "differs ~s", "+b", ""},
		{"serialize", tree{sls: "s: {file.serialize: [name: /x, dataset_pillar: port, serializer: json]}"}, tree{pillar: newPort}, exitDrift, "differs ~s", "+81", ""},
		{"accumulator", tree{sls: "a: {file.accumulated: [filename: /etc/x, text: {{ pillar.port }}, require_in: [file: s]]}\n" + managed, template: "{{ accumulator.a }}"}, tree{pillar: newPort}, exitDrift, "differs ~a ~s", "+[81]", ""},
		{"check_pillar", tree{sls: "s: {test.check_pillar: [integer: port]}"}, tree{pillar: "port: http"}, exitDrift, "differs ~s", "", ""},
		{"slot", tree{sls: "s: {cmd.run: [name: '__slot__:salt:pillar.get(port)']}"}, tree{pillar: newPort}, exitDrift, "unknown ?s", "", ""},
		{"custom state", tree{sls: "s: mine.run", "salt/_states/mine.py": "def run(name): return 1\n"}, tree{"salt/_states/mine.py": "def run(name): return 2\n"}, exitDrift, "differs ~s ?s", "+def run(name): return 2", ""},
		{"custom state's pillar", tree{sls: "s: mine.run", "salt/_states/mine.py": "def run(name): return __pillar__\n"}, tree{pillar: newPort}, exitDrift, "unknown ?s", "", ""},
		{"custom state without pillar", tree{sls: "s: mine.run", "salt/_states/mine.py": "def run(name): return __opts__['test']\n"}, tree{pillar: newPort}, exitOK, "same", "", ""},
		{"unrelated module", tree{sls: "s: mine.run", "salt/_states/mine.py": "def run(name): return 1\n"}, tree{"salt/_modules/other.py": "def f(): return __pillar__\n", pillar: newPort}, exitOK, "same", "", ""},
		{"helper module", tree{sls: "s: mine.run", "salt/_states/mine.py": "def run(name): return __salt__['other.f']()\n", "salt/_modules/other.py": "def f(): return 1\n"}, tree{"salt/_modules/other.py": "def f(): return 2\n"}, exitDrift, "unknown ?s", "", ""},
		{"custom grains", tree{sls: "s: test.nop"}, tree{"salt/_grains/g.py": "def g(): return {}\n"}, exitDrift, "unknown ?*", "_grains", ""},
		{"setting", tree{sls: "s: test.nop"}, tree{"master.d/a.conf": "failhard: true"}, exitDrift, "differs", "failhard\n-False\n+True", ""},
		{"quiet", tree{sls: "s: {file.managed: [name: /x, show_changes: false, context: {a: {{ pillar.port }}}, contents: 'p{{ pillar.port }}']}"}, tree{pillar: newPort}, exitDrift, "differs ~s", "context", "81"},
		{"password", tree{sls: "s: {user.present: [password: p{{ pillar.port }}, shell: /a]}"}, tree{sls: "s: {user.present: [password: p81, shell: /b]}"}, exitDrift, "differs ~s", "+shell: /b\n password: <changed", "p8"},
		{"private", tree{sls: "s: {file.managed: [name: /x, mode: 600, contents_pillar: port]}"}, tree{pillar: newPort}, exitDrift, "differs ~s", "private", "81"},
		{"needs the host", tree{sls: managed, template: asks}, tree{pillar: newPort, "salt/unused": "x"}, exitOK, "unknown ?s", "cmd.run needs the host", ""},
		{"behind the host", tree{sls: managed, template: asks + "{% include 'i' %}", "salt/i": "{{ pillar.port }}"}, tree{pillar: newPort}, exitDrift, "unknown ?s", "", ""},
		{"computed import", tree{sls: managed, template: "{% include " + asks[3:len(asks)-3] + " %}"}, tree{"salt/i": "x"}, exitDrift, "unknown ?s", "", ""},
		{"unseen grain", tree{sls: managed + "\nt: {file.managed: [name: /y, contents_grains: os]}", template: "{{ grains.get('os') }} a\n"}, tree{template: "{{ grains.get('os') }} b\n"}, exitDrift, "unknown ?s ?t", "+{{ grains.get('os') }} b", ""},
		{"grain of the run", tree{sls: "g: {grains.present: [value: 1]}\n" + managed, template: "{% if grains.get('g') %}a{% endif %}"}, tree{template: "{% if grains.get('g') %}b{% endif %}"}, exitDrift, "unknown ?s", "may change the grains", ""},
		{"sls needs the host", tree{sls: "{include: [asks], a: test.nop}", "salt/asks.sls": asks}, tree{sls: "{include: [asks], a: test.nop, b: test.nop}"}, exitDrift, "differs +b ?*", "asks.sls", ""},
		{"sls comes to need it", tree{sls: "{include: [lib], a: {test.nop: [require: [b]]}}", "salt/lib.sls": "b: test.nop"}, tree{"salt/lib.sls": "b: test.nop # " + asks}, exitDrift, "unknown ?b ?*", "", ""},
		{"sls reads an unseen grain", tree{sls: "{% if grains.os == 'Debian' %}a: test.nop{% endif %}"}, nil, exitDrift, "unknown ?*", `"os"`, ""},
		{"broken", tree{sls: "a: test.nop"}, tree{sls: "a: ["}, exitFailed, "error", "app.sls", ""},
		{"broken template", tree{sls: managed, template: "a"}, tree{template: "{{ nothing }}"}, exitFailed, "failed ~s", "", ""},
		{"broken requisite", tree{sls: "{a: test.nop, b: {test.nop: [require: [a]]}}"}, tree{sls: "b: {test.nop: [require: [a]]}"}, exitFailed, "failed -a", "", ""},
		{"old fault", tree{sls: managed}, tree{sls: "\n" + managed}, exitOK, "unknown ?s", "a fault on both sides", ""},
		{"behind an old fault", tree{sls: managed, template: "{{ nothing }} a"}, tree{template: "{{ nothing }} b"}, exitDrift, "unknown ?s", "a fault on both sides", ""},
		{"mended", tree{sls: "a: ["}, tree{sls: "a: test.nop"}, exitDrift, "differs ?*", "HEAD does not compile", "xssh-checkout"},
		{"mended roster", tree{sls: "a: test.nop", "roster": "["}, tree{"roster": "web1: {user: root}"}, exitDrift, "differs ?*", "HEAD does not compile", "xssh-checkout"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			f := newRepo(t, test.before)
			for name, text := range test.after {
				f.write(name, text)
			}
			text := f.wantDiff(test.status, "web1:"+test.want, offlineDiff...)["web1"].Diff
			if wantParts(t, text, test.shows); test.hides != "" && strings.Contains(text, test.hides) {
				t.Errorf("%q is in:\n%s", test.hides, text)
			}
		})
	}
}

// This test changes the current folder, so that the paths can be relative.
func TestDiffTakesEverySourceFromTheCommit(t *testing.T) {
	sources := map[string]string{
		"Saltfile":                  "salt-ssh: {roster_file: hosts}",
		"hosts":                     "web1: {grains: {roster: OLD}}",
		"inventory.yml":             "hosts: {web1: {minion_opts: {inventory: OLD}}}",
		"list":                      "#!/bin/sh\necho 'groups: {OLD: [web1]}'",
		"extra.conf":                "ssh_minion_opts: {from_file: OLD}",
		"pillar/app.sls":            "{plain: OLD, read: {{ salt['file.read']('@DIR@/data/read') }}, near: {{ salt['file.read']('data/read') }}}",
		"data/read":                 "OLD",
		"data/cmd.yml":              "cmd: OLD",
		"data/absolute.json":        `{"absolute": "OLD"}`,
		"stack/stack.cfg":           "a.yml",
		"stack/a.yml":               "stack: OLD",
		"tree/hosts/web1/tree":      "OLD",
		"reclass/nodes/web1.yml":    "parameters: {reclass: OLD}",
		"saltclass/nodes/web1.yml":  "pillars: {saltclass: OLD}",
		"saltclass/classes/one.yml": "{}",
		"classify":                  "#!/bin/sh\necho 'classes: [OLD]'",
	}
	sls := "{% for key in 'plain read near cmd absolute stack tree reclass saltclass'.split() %}{{ key }}: {test.nop: [v: {{ pillar[key] }}]}\n{% endfor %}" +
		"roster: {test.nop: [v: {{ grains.roster }}]}\ninventory: {test.nop: [v: {{ opts.inventory }}]}\nincluded: {test.nop: [v: {{ opts.from_file }}]}\n" +
		"group: {test.nop: [v: {{ 'OLD' in opts.inventory_groups }}]}\nignored: {test.nop: [v: {{ pillar.ignored }}]}"
	files := maps.Clone(sources)
	maps.Copy(files, map[string]string{
		"salt/app.sls": sls, "salt/OLD.sls": "old: test.nop", "salt/NEW.sls": "new: test.nop", "reclass/classes/one.yml": "{}",
		"pillar/top.sls": "base: {'*': [app, private]}", "pillar/private.sls": "ignored: kept",
		"config": `
include: [@DIR@/extra.conf]
ext_inventory: [yaml: inventory.yml, cmd: ./list]
master_tops: {ext_nodes: ./classify}
ext_pillar:
  - cmd_yaml: cat data/cmd.yml
  - cmd_json: cat @DIR@/data/absolute.json
  - stack: stack/stack.cfg
  - file_tree: {root_dir: @DIR@/tree}
  - reclass: {inventory_base_uri: reclass}
  - saltclass: [path: saltclass]`,
	})
	f := newRepo(t, files)
	t.Chdir(f.dir)
	f.wantDiff(exitOK, "web1:same", offlineDiff...)
	for name, text := range sources {
		f.write(name, strings.ReplaceAll(text, "OLD", "NEW"))
	}
	status, index := f.git("status", "--porcelain"), f.read(".git/index")
	f.wantDiff(exitDrift, "web1:differs +new -old ~plain ~read ~near ~cmd ~absolute ~stack ~tree ~reclass ~saltclass ~roster ~inventory ~included ~group", offlineDiff...)
	if f.read(".git/index") != index || f.git("status", "--porcelain") != status {
		t.Error("the repository was touched")
	}
}

func TestDiffChecksOutAsGitDoes(t *testing.T) {
	t.Parallel()
	f := newRepo(t, map[string]string{
		".gitattributes": "crlf text eol=crlf\ncrlf export-ignore\n", "salt/crlf": "a\r\n", "salt/run": "a", "salt/formula/a": "a", "linked": "a",
		"salt/app.sls": "{% for name in ['crlf', 'run', 'formula/a', 'link'] %}{{ name }}: {file.managed: [name: /{{ name }}, source: salt://{{ name }}, mode: keep]}\n{% endfor %}",
	})
	f.git("rm", "-rq", "--cached", "salt/formula")
	formula := gittest.Init(t, f.path("salt/formula"))
	formula.Commit()
	testkit.Check(t, os.Symlink(f.path("linked"), f.path("salt/link")))
	f.commit()
	f.git("tag", "1.10")
	f.wantDiff(exitOK, "web1:same", "--offline", "*", "state.diff", "1.10")

	formula.Commit("a", "b")
	f.write("linked", "b")
	testkit.Check(t, os.Chmod(f.path("salt/run"), 0o644))
	f.wantDiff(exitDrift, "web1:differs ~run ~formula/a ~link", "--offline", "*", "state.diff", "ref=1.10", "mods=app")
	_, stderr := newFleet(t, map[string]string{"roster": "web1: {user: root}"}).run(exitUsage, offlineDiff...)
	wantParts(t, stderr, "git repository")
}

func TestDiffFollowsTheLockOfEachSide(t *testing.T) {
	t.Parallel()
	remote := gittest.Init(t, t.TempDir())
	remote.Commit("app.sls", "a: test.nop")
	f := newRepo(t, map[string]string{"config": "fileserver_backend: [roots, gitfs]\ngitfs_remotes: ['" + remote.URL() + "']"})
	f.run(exitOK, "--run", "fileserver.lock")
	f.commit()
	remote.Commit("app.sls", "b: test.nop")
	f.wantDiff(exitOK, "web1:same", "*", "state.diff", "HEAD")
	f.run(exitOK, "--run", "fileserver.lock")
	f.wantDiff(exitDrift, "web1:differs +b -a", offlineDiff...)
}

func TestDiffShowsNoSecretOfEitherSide(t *testing.T) {
	t.Parallel()
	f := newRepo(t, map[string]string{
		"config": "ext_pillar: [{cmd_yaml: cat @DIR@/vault.yml, secret: True}]", "vault.yml": "word: first-quince",
		"salt/t": "{{ pillar.word | upper }}\nport {{ pillar.port }}\n",
		"salt/app.sls": `
file: {file.managed: [name: /a, source: salt://t, template: jinja]}
shown: {file.managed: [name: /b, source: salt://t, template: jinja, show_changes: true]}
argument: {cmd.run: [name: 'login {{ pillar.word }}']}
{{ pillar.word }}: test.nop`,
	})
	f.write("vault.yml", "word: second-medlar")
	f.write("pillar/app.sls", "port: 81")
	f.wantDiff(exitDrift, "web1:differs +<hidden> -<hidden> ~file ~shown ~argument", offlineDiff...)
	stdout, stderr := f.run(exitDrift, append([]string{"--report", f.path("a.md"), "--report", f.path("a.xml"), "--report", f.path("a.html")}, offlineDiff...)...)
	for _, text := range []string{stdout + stderr, f.read("a.md"), f.read("a.xml"), f.read("a.html")} {
		if lower := strings.ToLower(text); strings.Contains(lower, "quince") || strings.Contains(lower, "medlar") || !strings.Contains(text, "port 81") {
			t.Errorf("a secret is shown, or the diff that is asked for is not:\n%s", text)
		}
	}
}

func TestDiffNamesHostsThatJoinOrLeave(t *testing.T) {
	t.Parallel()
	f := newRepo(t, map[string]string{"roster": "{web1: {user: root}, web2: {user: root}}", "salt/app.sls": "a: test.nop"})
	f.write("roster", "{web1: {user: root}, web3: {user: root}}")
	f.wantDiff(exitDrift, "web1:same web2:left -a web3:joined +a", "*", "state.diff", "HEAD")
	f.wantDiff(exitDrift, "web2:left -a", "--offline", "web2", "state.diff", "HEAD")
	f.wantDiff(exitDrift, "web1:same web2:left -a", "--offline", "-L", "web1,web2", "state.diff", "HEAD")
	stdout, _ := f.run(exitDrift, offlineDiff...)
	wantParts(t, stdout, "web2:\n  left the roster\n", "web3:\n  joined the roster\n  added: a (test.nop)\n")
}

func TestDiffGivesBothSidesTheSameAnswers(t *testing.T) {
	t.Parallel()
	testkit.NeedProgram(t, "python3")
	const ask = "{{ salt['cmd.run']('echo >> @DIR@/var/asked; wc -l < @DIR@/var/asked', python_shell=True) }}"
	f := newRepo(t, map[string]string{
		"salt/app.sls":         "early: {test.nop: [v: '" + ask + " {{ grains.pid }}']}\nlate: {file.managed: [name: /x, source: salt://t, template: jinja]}\nown: {test.nop: [v: {{ salt['own.port']() }}]}",
		"salt/t":               ask + " {{ pillar.idle }}\n",
		"salt/_modules/own.py": "def port(): return __pillar__['port']\n",
		"var/asked":            "",
	})
	f.wantDiff(exitOK, "web1:same", "*", "state.diff", "HEAD")
	if f.read("var/asked") != "\n\n" {
		t.Errorf("the host was asked %q", f.read("var/asked"))
	}
	f.write("pillar/app.sls", "{port: 81, idle: 2}")
	wantParts(t, f.wantDiff(exitDrift, "web1:differs ~late ~own", "*", "state.diff", "HEAD")["web1"].Diff, "-4 1\n+4 2\n", "-v: 80\n+v: 81\n")
	f.commit()
	f.write("salt/_modules/own.py", "def port(): return 1\n")
	f.write("salt/t", "{{ salt['file.read']('@DIR@/made-later') }}")
	f.wantDiff(exitDrift, "local:differs ~own ?late", "--local", "--id", "web1", "state.diff", "HEAD")
}

func TestOfflineMine(t *testing.T) {
	t.Parallel()
	const roster = "{lb: {user: root}, web1: {user: root}, web2: {user: root}}"
	f := newRepo(t, map[string]string{
		"roster": roster, "var/address": "10.0.0.1",
		"salt/top.sls": "base: {lb: [app]}", "pillar/top.sls": "base: {'web*': [app]}",
		"pillar/app.sls": "mine_functions: {address: [mine_function: file.read, '@DIR@/var/address'], port: [mine_function: test.echo, '80']}",
		"salt/app.sls":   "conf: {file.managed: [name: /lb, source: salt://t, template: jinja, ports: {{ salt['mine.get']('*', 'port').values() | list }}]}",
		"salt/t":         "{{ salt['mine.get']('*', 'address') }} {{ ports }}\n",
	})
	render, diff := []string{"lb", "state.render", "/lb"}, []string{"--offline", "lb", "state.diff", "HEAD"}
	const rendered = `"{'web1': '10.0.0.1', 'web2': '10.0.0.1'} ['80', '80']\n"`
	wantParts(t, f.results(exitFailed, append(render, "--offline")...)["lb"], "web1", "no run has kept its answer")
	f.wantResult(rendered, render...)
	f.write("var/address", "10.0.0.2")
	f.wantResult(rendered, append(render, "--offline")...)
	f.wantResult(`{"web2": "10.0.0.1"}`, "lb", "mine.get", "web2", "address", "--offline")
	f.wantDiff(exitOK, "lb:same", diff...)

	f.write("roster", strings.Replace(roster, "web2", "web3", 1))
	f.wantDiff(exitDrift, "lb:unknown ?conf ?*", diff...)
	f.write("roster", strings.Replace(roster, ", web2: {user: root}", "", 1))
	wantParts(t, f.wantDiff(exitDrift, "lb:differs ~conf", diff...)["lb"].Diff, "+{'web1': '10.0.0.1'} ['80']")
	wantParts(t, f.wantDiff(exitDrift, "lb:differs ~conf", diff[1:]...)["lb"].Diff, "-{'web1': '10.0.0.2', 'web2': '10.0.0.1'}")

	f.commit()
	pillar := f.read("pillar/app.sls")
	f.write("pillar/app.sls", strings.Replace(pillar, "'80'", "'81'", 1))
	f.wantDiff(exitDrift, "lb:differs ~conf", diff...)
	f.write("pillar/app.sls", strings.Replace(pillar, "var/address", "var/other", 1))
	f.wantDiff(exitDrift, "lb:unknown ?conf", diff...)

	f.write("var/var/cache/salt/master/xssh/mine/last/web1.json", `{"version": 2}`)
	wantParts(t, f.results(exitFailed, "--offline", "lb", "mine.get", "web1", "address")["lb"], "format version 1")
}

func TestChangedSince(t *testing.T) {
	t.Parallel()
	f := newRepo(t, map[string]string{
		"roster": "{web1: {user: root}, db1: {user: root}}", "salt/top.sls": "base: {'web*': [app], 'db*': [db]}",
		"salt/app.sls": "a: test.nop", "salt/db.sls": "b: test.nop", "salt/once.sls": "c: test.nop",
	})
	want := func(status int, hosts string, args ...string) {
		t.Helper()
		got := f.results(status, append([]string{"--changed-since", "HEAD", "*"}, args...)...)
		if len(got) != len(strings.Fields(hosts)) {
			t.Errorf("%q ran on %v, not on %q", args, got, hosts)
		}
		for id := range got {
			wantParts(t, hosts, id)
		}
	}
	want(exitOK, "", "state.highstate", "--report", f.path("none.md"))
	wantParts(t, f.read("none.md"), "No host")
	f.write("salt/app.sls", "a: test.succeed_without_changes")
	want(exitOK, "web1", "test.ping")
	want(exitOK, "web1", "state.test", "--save-plan", f.path("private.plan"))
	f.run(exitUsage, "--apply-plan", f.path("private.plan"), "--changed-since", "HEAD")
	if applied := f.results(exitOK, "--apply-plan", f.path("private.plan")); len(applied) != 1 {
		t.Errorf("the plan was applied to %v", applied)
	}
	want(exitOK, "", "state.apply", "once")
	f.write("salt/once.sls", "d: test.nop")
	want(exitOK, "web1 db1", "state.check", "once", "--offline")

	testkit.Check(t, f.server.Close())
	want(exitFailed, "web1", "test.ping")
	f.write("salt/db.sls", "b: [")
	want(exitFailed, "web1 db1", "state.check", "--offline")
	_, stderr := f.run(exitUsage, "--changed-since", "nowhere", "*", "test.ping")
	wantParts(t, stderr, `"nowhere"`)
	f.run(exitUsage, "--changed-since", "", "*", "test.ping")
}

func TestRender(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{
		"roster": "{web1: {user: root}}", "salt/d/sub/t": "{{ name }} {{ a }}", "salt/plain": "{{ plain }}", "salt/asks": "{{ salt['cmd.run']('echo live') }}",
		"salt/app.sls": `
/d: {file.recurse: [source: salt://d, template: jinja, defaults: {a: 1}]}
/plain: {file.managed: [source: salt://plain]}
/asks: {file.managed: [source: salt://asks, template: jinja]}
/inline: {file.managed: [contents: [a, b]]}
/data: {file.serialize: [dataset: {a: 1}]}
/decoded: {file.decode: [encoded_data: aGk=]}
/edited: {file.append: [text: a]}
/remote: {file.managed: [source: /etc/motd]}
/lost: {file.managed: [source: salt://lost]}
one: {file.managed: [name: /twice, contents: a]}
two: {file.managed: [name: /twice, contents: b]}`,
	})
	for path, want := range map[string]string{"/d/sub/t": `"/d/sub/t 1"`, "/plain": `"{{ plain }}"`, "/inline": `"a\nb\n"`, "/data": `"a: 1\n"`, "/decoded": `"hi"`} {
		f.wantResult(want, "web1", "state.render", path, "app", "--offline")
	}
	f.wantResult(`"live"`, "web1", "state.render", "/asks", "app")
	for path, want := range map[string]string{
		"/asks": "cmd.run needs the host", "/edited": "whole content", "/remote": "only the host can read", "/lost": "salt://lost", "/twice": "different contents", "/plian": `\"/plain\"`,
	} {
		wantParts(t, f.results(exitFailed, "--offline", "web1", "state.render", path, "app")["web1"], want)
	}
}

func TestChangedSinceComparesWhatTheJobWouldCompile(t *testing.T) {
	t.Parallel()
	f := newRepo(t, map[string]string{
		"roster": "a: {user: root}", "salt/top.sls": "base: {'*': [usual]}", "salt/other.sls": "base: {'*': [app]}",
		"salt/usual.sls": "u: test.nop", "salt/app.sls": "a: test.nop",
	})
	f.write("salt/app.sls", "{% if not opts.test %}{% do salt['cmd.run']('touch @DIR@/ran') %}{% endif %}\nb: test.nop")
	if got := f.results(exitOK, "--changed-since", "HEAD", "*", "state.check", "topfn=other.sls", "test=True"); len(got) != 1 {
		t.Errorf("the other top file was checked on %v", got)
	}
	f.run(exitOK, "--changed-since", "HEAD", "*", "state.test", "app")
	f.wantNoFile("ran")
}
