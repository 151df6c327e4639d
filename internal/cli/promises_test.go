package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

// This file tests the promises of docs/security.md that span the whole command.

func TestAHostIsGivenOnlyItsOwn(t *testing.T) {
	v := newVault(t, map[string]string{
		"config": "vault_token: in-the-config\nfailhard: True", "roster": "web1: {passwd: in-the-roster}\ndb1: {user: root}",
		"pillar/top.sls": "base: {web1: [web], db1: [db]}",
		"salt/app.sls":   "@DIR@/{{ grains.id }}: {file.managed: [source: salt://all.j2, template: jinja]}",
		"salt/all.j2":    "{{ pillar|json }} {{ opts|json }}",
	})
	v.write("pillar/web.sls", "#!yaml|age\npw: "+v.sealed("marmalade"))
	v.write("pillar/db.sls", "#!yaml|age\npw: "+v.sealed("quince jam"))
	stdout, stderr := v.run(exitOK, "*", "state.apply", "app", "-l", "debug", "--log-file", v.path("log"))
	wantParts(t, v.read("web1"), "marmalade", `"failhard": true`)
	wantNone(t, v.read("web1"), "quince", "in-the-config", "in-the-roster", v.path("pillar"))
	wantNone(t, v.read("db1"), "marmalade", "in-the-roster")
	wantNone(t, stdout+stderr+v.read("log"), "marmalade", "quince", "in-the-roster")
}

func TestPillarIsInNoCommandLineFileOrLog(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster": "web-one: {thin_dir: @DIR@/thin}", "pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "pw: marmalade",
		// The state looks while the runner is at work.
		"salt/app.sls": `look: {cmd.run: [name: 'ps -o args= -p $PPID; ! grep -rl "marmalad[e]" @DIR@/thin "${TMPDIR:-$HOME}" "$HOME"', stdin: {{ pillar.pw }}]}`,
	})
	stdout, stderr := f.run(exitOK, "web-one", "state.apply", "app", "pillar={given: an-argument}", "-l", "debug", "--log-file", f.path("log"))
	wantNone(t, strings.Join(f.server.Commands(), "\n"), "marmalade", "web-one", "an-argument")
	wantNone(t, stdout+stderr, "marmalade")
	testkit.Check(t, filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); entry.Name() != "p.sls" && strings.Contains(string(content), "marmalade") {
			t.Errorf("%s holds the pillar", path)
		}
		return err
	}))
}

func TestWhatAHostSendsIsNotRendered(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster": "web1: {user: root}", "answer": "{{ 6 * 7 }}{% include 'absent' %}",
		"salt/app.sls": "say: {test.configurable_test_state: [comment: {{ salt['file.read']('@DIR@/answer')|json }}]}",
	})
	wantParts(t, f.results(exitOK, "web1", "state.apply", "app")["web1"], "{{ 6 * 7 }}{% include 'absent' %}")
}
