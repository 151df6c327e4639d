package cli

import (
	"os"
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	f := newFleet(t, map[string]string{
		"config": "nodegroups: {wide: '*'}", "roster": "web1: {groups: [web]}\nweb2: {user: root}\ndb1: {user: root}",
		"salt/top.sls": "base: {'*': [ntp]}", "salt/ntp.sls": "clock-{{ grains.id }}: test.nop", "salt/nginx/tls.sls": "",
		"salt/nginx/init.sls": "include: [ntp]\n{% do salt.cmd.run('touch @DIR@/ran') %}\nconfig:\n  test.nop: []\n'/etc/a b': test.nop",
		"pillar/top.sls":      "base: {'web*': [app], db1: [db]}", "pillar/app.sls": "app: {port: 80, tls: {cert: x}}\nadmin: ann",
		"pillar/db.sls": "#!yaml|gpg\ndb: {password: \"-----BEGIN PGP MESSAGE-----\\n\\nAAAA\\n-----END PGP MESSAGE-----\"}",
	})
	for line, want := range map[string]string{
		"we":                         "web1 web2",
		"-L db1,we":                  "db1,web1 db1,web2",
		"-N w":                       "web wide",
		"web1 --offl":                "--offline",
		"web1 --out=js":              "--out=json --out=jsonl",
		"web1 -l d":                  "debug",
		"web1 --report ":             "",
		"web1 state.explain":         "state.explain_top",
		"--local state.apply ":       "nginx nginx.tls ntp",
		"web1 state.sls ntp,nginx.":  "ntp,nginx.tls",
		"web1 state.sls_id some nt":  "ntp",
		"web1 state.apply ntp te":    "test=",
		"web1 state.single file.rec": "file.recurse",

		"web1 state.single file.managed /a sou":              "source= source_hash= source_hash_name= source_hash_sig=",
		"web1 state.single file.managed /a source=salt://ng": "source=salt://nginx/",
		"web1 cp.get_file salt://nginx/":                     "salt://nginx/init.sls salt://nginx/tls.sls",
		"web1 state.apply test=":                             "test=True test=False",
		"web1 state.apply mods=nt":                           "mods=ntp",
		"web1 state.sls_id ":                                 "/etc/a b clock-web1 config",
		"--local --id web2 state.sls_id cl":                  "clock-web2",
		"web1 pillar.get ":                                   "admin app app:",
		"web* pillar.explain app:":                           "app:port app:tls app:tls:",
		"* pillar.item admin db:":                            "db:password",
		"--local --id web1 pillar.get app:tls:":              "app:tls:cert",
		"web1 state.di":                                      "state.diff",
		"web1 state.rollb":                                   "state.rollback",
		"--run jobs.li":                                      "jobs.list_jobs",
		"--run state.orchestrate nt":                         "ntp",
		"--run pillar.show_pillar d":                         "db1",
		"--init w":                                           "",
	} {
		var out strings.Builder
		Main(append([]string{completeWord, "-c", f.dir}, strings.Split(line, " ")...), &out, &out)
		if got := strings.Join(strings.Fields(out.String()), " "); got != want {
			t.Errorf("%q offers %q, not %q", line, got, want)
		}
	}
	f.write("salt/top.sls", "base: {'*': [nginx]}")
	for _, target := range []string{"--local", "web1"} {
		wantParts(t, runBare(t, exitOK, completeWord, "-c", f.dir, target, "state.sls_id", ""), "config")
	}
	if _, err := os.Stat(f.path("ran")); err == nil || f.server.Connections.Load() > 0 {
		t.Error("completion ran a template's command, or connected")
	}
}

func TestHelpAndManPageListEveryFlag(t *testing.T) {
	var help, man strings.Builder
	Main([]string{"--help"}, &help, &help)
	Main([]string{"--man"}, &man, &man)
	for _, o := range allOptions() {
		if o.help != "" {
			wantParts(t, help.String(), "--"+o.name())
			wantParts(t, man.String(), strings.ReplaceAll("--"+o.name(), "-", `\-`))
		}
	}
}
