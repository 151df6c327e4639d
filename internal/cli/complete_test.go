package cli

import (
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	f := newFleet(t, map[string]string{
		"config": "nodegroups: {wide: '*'}", "roster": "web1: {groups: [web]}\nweb2: {user: root}\ndb1: {user: root}",
		"salt/top.sls": "", "salt/nginx/init.sls": "", "salt/nginx/tls.sls": "", "salt/ntp.sls": "",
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
	} {
		var out strings.Builder
		Main(append([]string{completeWord, "-c", f.dir}, strings.Split(line, " ")...), &out, &out)
		if got := strings.Join(strings.Fields(out.String()), " "); got != want {
			t.Errorf("%q offers %q, not %q", line, got, want)
		}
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
