package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/xssh/xssh/internal/test/testkit"
)

// vault is a fleet with an age key.
type vault struct {
	*fleet
	identity *age.X25519Identity
}

func newVault(t *testing.T, files map[string]string) vault {
	v := vault{newFleet(t, files), testkit.Must(age.GenerateX25519Identity())}
	v.write("agekeys/key", v.identity.String())
	if files["pillar/top.sls"] == "" {
		v.write("pillar/top.sls", "base: {'*': [vault]}")
	}
	return v
}

// sealed returns a text's ciphertext as a YAML value.
func (v vault) sealed(text string) string {
	var b strings.Builder
	armored := armor.NewWriter(&b)
	w := testkit.Must(age.Encrypt(armored, v.identity.Recipient()))
	fmt.Fprint(w, text)
	testkit.Check(v.t, errors.Join(w.Close(), armored.Close()))
	return strconv.Quote(b.String())
}

func (v vault) setPassword(password string) {
	v.write("pillar/vault.sls", "#!yaml|age\ndb: {host: db1, pw: "+v.sealed(password)+"}")
}

// local returns all that a masterless run prints.
func (f *fleet) local(status int, args ...string) string {
	f.t.Helper()
	stdout, stderr := f.run(status, append([]string{"--local", "--id", "me"}, args...)...)
	return stdout + stderr
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is shown in:\n%s", part, text)
		}
	}
}

func TestWhichDiffsAreShown(t *testing.T) {
	const withheld, before = "not shown", "port=80\npw=former\n"
	for name, c := range map[string]struct{ state, template, want, never string }{
		"content":       {state: `file.managed: [contents: "port=81\npw={{ pillar.db.pw }}"]`, want: withheld, never: "port="},
		"template":      {template: "port=81\n{% if pillar.db.pw < 'z' %}pw=a{% endif %}", want: withheld, never: "port="},
		"in a loop":     {template: "{% for k, v in pillar.db.items() %}{% for c in v %}{{ c }}x{% endfor %}{% endfor %}", want: withheld, never: "mxaxrx"},
		"its neighbour": {template: "{% set db = salt['pillar.get']('db') %}host={{ db.host }}", want: "+host=db1", never: withheld},
		"asked for":     {state: `file.managed: [show_changes: True, contents: "port=81\npw={{ pillar.db.pw }}"]`, want: "+port=81", never: "former"},
		"asked derived": {state: `file.managed: [show_changes: True, template: jinja, contents: "pw={{ '{{ pillar.db.pw|reverse }}' }}"]`, want: "+pw=<hidden>", never: "edalamram"},
		"private":       {state: `file.managed: [contents_pillar: "db:host", mode: "0640"]`, want: withheld, never: "former"},
		"private asked": {state: `file.managed: [contents_pillar: "db:host", mode: "0640", show_changes: True]`, want: "+db1", never: withheld},
		"public":        {state: `file.managed: [contents_pillar: "db:host", mode: "0644"]`, want: "+db1", never: withheld},
		"serialize":     {state: `file.serialize: [dataset_pillar: db]`, want: withheld, never: "former"},
		"replace":       {state: `file.replace: [pattern: "pw=.*", repl: "pw={{ pillar.db.pw }}"]`, want: withheld, never: "former"},
		"keyvalue":      {state: `file.keyvalue: [key: pw, value: {{ pillar.db.pw }}]`, want: withheld, never: "former"},
		"append":        {state: `file.append: [text: {{ pillar.db.pw }}]`, want: withheld, never: "former"},
		"ini":           {state: `ini.options_present: [sections: {pw: {{ pillar.db.pw }} }]`, want: "<hidden>", never: "former"},
		"module.run":    {state: `module.run: [file.replace: [path: @DIR@/out, pattern: "pw=.*", repl: "pw={{ pillar.db.pw }}"]]`, never: "former"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.state == "" {
				c.state = "file.managed: [source: salt://t.j2, template: jinja]"
			}
			v := newVault(t, map[string]string{"salt/app.sls": "@DIR@/out:\n  " + c.state, "salt/t.j2": c.template, "out": before})
			v.setPassword("marmalade")
			for _, mode := range []string{"test=True", "test=False"} {
				shown := v.local(exitOK, "state.apply", "app", mode)
				wantParts(t, shown, c.want)
				wantNone(t, shown, "marmalade", c.never)
			}
			if after := v.read("out"); after == before || strings.Contains(after, "hidden") {
				t.Errorf("the file holds %q", after)
			}
		})
	}
}

func TestEachFileOfAFolderIsJudgedOnItsOwn(t *testing.T) {
	v := newVault(t, map[string]string{
		"salt/app.sls": "@DIR@/out: {file.recurse: [source: salt://conf, template: jinja]}",
		"salt/conf/a":  "size={{ pillar.db.pw|length }}", "salt/conf/b": "host={{ pillar.db.host }}", "out/a": "former\n", "out/b": "\n",
	})
	v.setPassword("marmalade")
	shown := v.local(exitOK, "state.apply", "app")
	wantParts(t, shown, "+host=db1", "not shown")
	wantNone(t, shown, "former", "size=")
}

func TestASecretThatArrivesLateIsKnownToTheHost(t *testing.T) {
	v := newVault(t, map[string]string{"pillar/vault.sls": "{}", "out": "former\n", "salt/app.sls": `
rotate: {file.copy: [name: @DIR@/pillar/vault.sls, source: @DIR@/next, force: True, reload_pillar: True]}
@DIR@/out: {file.managed: [contents_pillar: pw]}`})
	v.write("next", "#!yaml|age\npw: "+v.sealed("marmalade"))
	wantNone(t, v.local(exitOK, "state.apply", "app"), "former", "marmalade")

	v.write("salt/own.sls", "#!yaml|age\n@DIR@/out: {file.managed: [contents: "+v.sealed("quince jam")+"]}")
	v.write("out", "former\n")
	wantNone(t, v.local(exitOK, "state.apply", "own"), "former", "quince")
}

func TestAnExternalPillarCanBeSecret(t *testing.T) {
	for _, entry := range []string{"{cmd_yaml: cat @DIR@/data, secret: True}", "{cmd_yaml: {command: cat @DIR@/data, secret: True}}"} {
		f := newFleet(t, map[string]string{
			"config": "ext_pillar: [" + entry + "]", "data": "db: {pws: [marmalade], pin: 918273}",
			"salt/app.sls": "say: {cmd.run: [name: 'echo {{ pillar.db.pws[0] }} {{ pillar.db.pin }}']}",
		})
		wantNone(t, f.local(exitOK, "state.apply", "app")+f.local(exitOK, "pillar.explain", "db"), "marmalade", "918273")
		wantParts(t, f.local(exitOK, "pillar.items", "--report", f.path("r.json")), "marmalade")
		wantNone(t, f.read("r.json"), "marmalade")
	}
	f := newFleet(t, map[string]string{"config": "ext_pillar: [{cmd_yaml: 'true'}, {secret: True}]"})
	wantParts(t, f.local(exitUsage, "pillar.items"), "in the item of the source")
}

func TestAnErrorQuotesNoPillarText(t *testing.T) {
	for _, text := range []string{
		"pw: marmalade\nusers: [ada\nport: 1", "pw: *marmalade", "pw: !marmalade x", "pw: a{{marmalade}}b", "pw: a{%marmalade%}b", "pw: {{ 1 marmalade }}",
		"marmalade: 1\nmarmalade: 2", "{% load_yaml as x %}\npw: [marmalade\n{% endload %}", "{% import_yaml 'other.yaml' as x %}", "pw: {{ {}.marmalade }}",
	} {
		f := newFleet(t, map[string]string{"pillar/top.sls": "base: {'*': [vault]}", "pillar/vault.sls": text, "pillar/other.yaml": "pw: [marmalade\nb: 1"})
		shown := f.local(exitFailed, "pillar.items")
		wantParts(t, shown, "vault.sls:")
		wantNone(t, shown, "marmalade")
		f.write("minion.d/show.conf", "pillar_safe_render_error: False")
		wantParts(t, f.local(exitFailed, "pillar.items"), "marmalade")
	}
}

func TestCiphertextIsNotDeployed(t *testing.T) {
	v := newVault(t, map[string]string{"salt/app.sls": "@DIR@/out: {file.managed: [contents_pillar: 'db:pw']}"})
	v.write("pillar/vault.sls", "db:\n  pw: "+v.sealed("marmalade"))
	wantParts(t, v.local(exitFailed, "state.apply", "app"), "vault.sls:2", "db:pw", "#!jinja|yaml|age")
	if _, err := os.Stat(v.path("out")); err == nil {
		t.Error("the file was written")
	}
	v.write("salt/late.sls", "#!jinja|yaml|age\n@DIR@/out: {file.managed: [contents: {{ pillar.db.pw|json }}]}")
	v.local(exitOK, "state.apply", "late")
	wantParts(t, v.read("out"), "marmalade")

	v.write("minion.d/keep.conf", "keep_ciphertext: [db]")
	v.local(exitOK, "state.apply", "app")
	wantParts(t, v.read("out"), "BEGIN AGE")
	v.write("salt/own.sls", "key: {file.managed: [name: @DIR@/out, contents: "+v.sealed("quince")+"]}")
	wantParts(t, v.local(exitFailed, "state.apply", "own"), "own.sls:1", "the state key")
}

func TestWhatARunWritesIsPrivateAndLogsItsChanges(t *testing.T) {
	f := newFleet(t, map[string]string{"salt/app.sls": "quiet: test.nop\nfetch: {cmd.run: [name: 'echo https://ada:marmalade@git.example/a']}"})
	shown := f.local(exitOK, "state.apply", "app", "-l", "quiet", "--report", f.path("r.html"), "--out-file", f.path("out"), "--log-file", f.path("logs/run"))
	for _, name := range []string{"r.html", "out", "logs/run"} {
		if mode := testkit.Must(os.Stat(f.path(name))).Mode(); mode != 0o600 {
			t.Errorf("%s has the mode %v", name, mode)
		}
		wantNone(t, shown+f.read(name), "marmalade")
	}
	wantParts(t, f.read("logs/run"), "me: changed: fetch (cmd.run)", "'stdout': 'https://<redacted>@git.example/a'", "me: state.apply ended: changed")
	wantNone(t, f.read("logs/run"), "quiet")
	wantNone(t, f.local(exitOK, "cmd.run", "echo https://ada:marmalade@git.example/a"), "marmalade")
}
