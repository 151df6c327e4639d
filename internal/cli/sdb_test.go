package cli

import (
	"fmt"
	"testing"

	"github.com/xssh/xssh/internal/test/sshtest"
)

const profiles = `
osenv: {driver: env}
kept: {driver: yaml, files: [@DIR@/salt/a.yaml, @DIR@/b.yaml]}
`

func TestSDBInTemplatesAndConfigValues(t *testing.T) {
	t.Setenv("XSSH_TEST_PASSWORD", "marmalade")
	f := newFleet(t, map[string]string{
		"config":      profiles + "app: {pw: 'sdb://kept/db:pw'}\nfailhard: sdb://kept/strict\npillarenv: sdb://osenv/XSSH_TEST_UNSET\nredis: {driver: redis}",
		"salt/a.yaml": "db: {pw: former, port: 54321}\nstrict: True", "b.yaml": "\uFEFFdb: {pw: quince}\r\n",
		"pillar/top.sls": "base: {'*': [p]}",
		"pillar/p.sls":   "early: {{ salt['sdb.get']('sdb://kept/db:port') }}\nlate: sdb://own/XSSH_TEST_PASSWORD\nown: {driver: env}",
		"salt/app.sls":   "x: {test.configurable_test_state: [comment: {{ salt['sdb.get']('sdb://osenv/XSSH_TEST_PASSWORD')|reverse }} {{ opts.app.pw }}]}",
		"salt/file.sls":  "@DIR@/out: {file.managed: [source: salt://t.j2, template: jinja]}",
		"salt/t.j2":      "{{ opts.app.pw }}", "out": "former\n",
	})
	f.wantLocal(`{"pw": "quince", "port": 54321}`, "sdb.get", "sdb://kept/db")
	f.wantLocal(`null`, "sdb.get", "sdb://kept/db:user")
	f.wantLocal(`null`, "sdb.get", "sdb://osenv/XSSH_TEST_UNSET")
	f.wantLocal(`"plain"`, "sdb.get", "plain")
	f.wantLocal(`54321`, "pillar.get", "early")
	f.wantLocal(`"marmalade"`, "config.get", "late")
	f.wantLocal(`"quince"`, "config.get", "app:pw")
	f.wantLocal(`true`, "config.get", "failhard")
	wantParts(t, f.local(exitOK, "state.apply", "app"), "<hidden> <hidden>")
	wantNone(t, f.local(exitOK, "state.apply", "file"), "quince", "former")
	for uri, want := range map[string]string{"sdb://kpet/a": `did you mean "kept"`, "sdb://redis/a": "no sdb driver redis", "sdb://kept": "sdb://PROFILE/KEY"} {
		wantParts(t, f.local(exitFailed, "sdb.get", uri), want)
	}
	shown := f.local(exitOK, "--no-decrypt", "sdb.get", "sdb://kept/db") + f.local(exitOK, "--no-decrypt", "config.get", "late")
	wantParts(t, shown, "port", "placeholder-yaml-", "placeholder-env-")
	wantNone(t, shown, "quince", "54321", "marmalade")

	f.write("b.yaml", "db: {pw: *quince}")
	shown = f.local(exitUsage, "test.ping")
	wantParts(t, shown, "minion:4", "b.yaml")
	wantNone(t, shown, "quince")
}

func TestSDBInARosterFailsOnlyTheHostsThatNeedIt(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"config": profiles, "salt/a.yaml": ""})
	server := f.startServer(sshtest.Options{Password: "marmalade"})
	f.write("b.yaml", fmt.Sprintf("{port: %d, pw: marmalade, token: quince}", server.Port))
	f.write("roster", `
good: {port: 'sdb://kept/port', priv: null, passwd: 'sdb://kept/pw', minion_opts: {api: 'sdb://kept/token'}}
locked: {passwd: 'sdb://kept/other'}
lost: {host: 'sdb://kept/other'}`)
	f.run(exitOK, "-r", "good", "true")
	stdout, _ := f.run(exitOK, "good", "inventory.show")
	wantNone(t, stdout, "marmalade", "quince")
	f.run(exitOK, "--offline", "locked", "pillar.items")
	got := f.results(exitFailed, "-r", "l*", "true")
	wantParts(t, got["locked"], "roster:3", "no value at sdb://kept/other")
	wantParts(t, got["lost"], "roster:4", "no value at sdb://kept/other")
	stdout, _ = f.run(exitFailed, "--no-decrypt", "lost", "test.ping")
	wantParts(t, stdout, "add --offline")
}

func TestAHostGetsOnlyTheSecretsThatItsStatesAskFor(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{
		"config": profiles + "pillar_opts: True\nvault: {url: 'http://127.0.0.1:1', auth: {token: walnut}}",
		"roster": "web1: {minion_opts: {vault: {auth: {token: walnut}}}}", "salt/a.yaml": "", "b.yaml": "{pw: marmalade, slot: quince, other: medlar}",
		"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "pw: sdb://kept/pw",
		"salt/app.sls": `
@DIR@/out: {file.managed: [source: salt://t.j2, template: jinja]}
@DIR@/slot: {file.managed: [contents: '__slot__:salt:sdb.get(sdb://kept/slot)']}
called: {module.run: [sdb.get: [uri: 'sdb://kept/slot'], onlyif: [{fun: sdb.get, args: ['sdb://kept/pw']}]]}`,
		"salt/t.j2":   "{% from 'map.j2' import pw %}{{ pw|upper }} {{ salt['config.get']('pw') }} {{ opts.get('vault') }} {{ pillar.master.get('kept') }} {{ pillar.master.get('vault') }}",
		"salt/map.j2": "{% set pw = salt['sdb.get']('sdb://kept/pw') %}", "out": "former\n",
		// The name that this reads is not there when the controller tries the template.
		"salt/late.sls": `
@DIR@/name: {file.managed: [contents: other, contents_newline: False]}
@DIR@/late: {file.managed: [source: salt://late.j2, template: jinja]}`,
		"salt/late.j2": "{{ salt['sdb.get']('sdb://kept/' ~ salt['file.read']('@DIR@/name')) }}",
	})
	stdout, stderr := f.run(exitOK, "web1", "state.apply", "app")
	wantNone(t, stdout+stderr, "marmalade", "MARMALADE", "quince", "former")
	wantParts(t, stderr, "vault has no effect in minion_opts")
	if got := f.read("out") + " " + f.read("slot"); got != "MARMALADE marmalade None None None quince\n" {
		t.Errorf("the host got %q", got)
	}
	stdout, _ = f.run(exitFailed, "web1", "state.apply", "late")
	wantParts(t, stdout, "stores are read on the controller")
	stdout, _ = f.run(exitFailed, "web1", "state.single", "file.managed", f.path("copy"), "source=salt://a.yaml")
	wantParts(t, stdout, "a store of secrets")
}
