package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestCheckRendersTemplates(t *testing.T) {
	const (
		managed = "s: {file.managed: [name: /etc/x, source: salt://DIR/t.j2, template: jinja, user: www, mode: 640, port: 80, defaults: {a: 1}, context: {b: 2}]}"
		sound   = `{"states": `
		partial = "checked only in part"
	)
	tests := []struct {
		name, sls, template string
		status              int
		want                string
	}{
		{"variables", managed, "{{ 1 // ([name, source, user, mode, port, a, b] == ['/etc/x', 'salt://DIR/t.j2', 'www', '0640', 80, 1, 2]) }}", exitOK, sound},
		{"undefined", managed, "\n{{ prot }}", exitFailed, "t.j2:2"},
		{"pillar", managed, "{{ pillar.absent }}", exitFailed, "t.j2:1"},
		{"import", managed, "{% import 'absent.j2' as x %}", exitFailed, "absent.j2"},
		{"optional", managed, "{% if false %}{% import 'absent.j2' as x %}{% endif %}", exitOK, sound},
		{"branch", managed, "{% if false %}{% include 'outer.j2' %}{% endif %}", exitFailed, "broken.j2:2"},
		{"computed", managed, "{% set n = 'broken' %}{{ salt['file.file_exists']('/') }}{% include n ~ '.j2' %}", exitFailed, "broken.j2:2"},
		{"delimiters", managed, "#jinja2: {\"block_start_string\": \"<%\"}\n{% if", exitOK, sound},
		{"command", managed, "{{ salt['cmd.run']('touch @DIR@/ran') }}", exitOK, "cmd.run may change the host"},
		{"behind", managed, "{{ salt['cmd.run']('touch @DIR@/ran') }}\n{% endif %}", exitFailed, "t.j2:2"},
		{"reads", managed, "{{ salt['file.read']('@DIR@/roster') }}", exitOK, sound},
		{"later", managed, "{{ salt['file.read']('@DIR@/made-later') }}", exitOK, partial},
		{"grain", managed, "{{ grains.role }}", exitFailed, "t.j2:1"},
		{"setgrain", "role: {grains.present: [value: web]}\n" + managed, "{{ grains.role }}", exitOK, partial},
		{"setval", "role: {module.run: [grains.setval: [key: role, val: web]]}\n" + managed, "{{ grains.role }}", exitOK, partial},
		{"unrelated", "role: {grains.present: [value: web]}\n" + managed, "{{ prot }}", exitFailed, "t.j2:1"},
		{"reload", "r: {test.nop: [reload_pillar: true]}\n" + managed, "{{ pillar.absent }}", exitOK, partial},
		{"accumulator", managed, "{{ accumulator.lines }}", exitOK, partial},
		{"once", strings.Replace(managed, "mode: 640", "replace: false", 1), "{{ prot }}", exitOK, partial},
		{"mine", managed, "{{ salt['mine.get']('*', 'addr').web1 }}", exitOK, partial},
		{"python", strings.Replace(managed, "jinja", "py", 1), "open('@DIR@/ran', 'w')", exitOK, partial},
		{"nested", managed, `{{ salt['slsutil.renderer'](string="#!py\nopen('@DIR@/ran', 'w')") }}`, exitOK, partial},
		{"slots", strings.Replace(managed, "www", "'__slot__:salt:test.echo(a)'", 1), "{% if %}", exitFailed, "t.j2:1"},
		{"plain", "s: {file.managed: [name: /etc/x, source: salt://DIR/t.j2]}", "{% if %}", exitOK, sound},
		{"second", "s: {file.managed: [name: /etc/x, source: [salt://absent, salt://DIR/t.j2], template: jinja]}", "{% if %}", exitFailed, "t.j2:1"},
		{"onhost", "s: {file.managed: [name: /etc/x, source: [/etc/y, salt://DIR/t.j2], template: jinja]}", "", exitOK, "only the host can read /etc/y"},
		{"contents", "#!yaml\ns: {file.managed: [name: /etc/x, contents: '{{ prot }}', template: jinja]}", "", exitFailed, "the contents of /etc/x:1"},
		{"recurse", "s: {file.recurse: [name: /etc/x, source: salt://DIR, template: jinja, include_pat: '*.j2']}", "{{ name }}{{ prot }}", exitFailed, "prot"},
		{"excluded", "s: {file.recurse: [name: /etc/x, source: salt://DIR, template: jinja, exclude_pat: '*.j2']}", "{% if %}", exitOK, sound},
		{"script", "salt://DIR/t.j2 now: {cmd.script: [template: jinja, port: 80]}", "{{ port }}\n{{ prot }}", exitFailed, "t.j2:2"},
		{"cron", "salt://DIR/t.j2: {cron.file: [template: jinja]}", "{{ user }}\n{{ prot }}", exitFailed, "t.j2:2"},
		{"append", "/etc/x: {file.append: [sources: [salt://DIR/t.j2]]}", "{% if %}", exitFailed, "t.j2:1"},
	}
	f := newFleet(t, map[string]string{"roster": "web1: {user: root}", "salt/outer.j2": "{% include 'outer.j2' %}{% import 'broken.j2' as b %}", "salt/broken.j2": "\n{% if %}"})
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f.t = t
			placed := strings.NewReplacer("@DIR@", f.dir, "DIR", test.name)
			f.write("salt/"+test.name+".sls", placed.Replace(test.sls))
			f.write("salt/"+test.name+"/t.j2", placed.Replace(test.template))
			got := f.results(test.status, "--local", "--id=web1", "state.check", test.name)["local"]
			if wantParts(t, got, test.want); test.want == sound && strings.Contains(got, "warnings") {
				t.Errorf("a sound template has warnings: %s", got)
			}
			if _, err := os.Stat(f.path("ran")); err == nil {
				t.Fatal("the check ran a program")
			}
		})
	}
}

func TestCheckWithoutPillar(t *testing.T) {
	f := newFleet(t, map[string]string{
		"minion":       "{root_dir: @DIR@/var, file_roots: {base: [@DIR@/salt]}, pillar_roots: {base: []}}",
		"salt/app.sls": "/etc/x: {file.managed: [source: salt://t.j2, template: jinja]}",
		"salt/t.j2":    "{{ pillar.port }}",
	})
	wantParts(t, f.results(exitOK, "--local", "--id=a", "state.check", "app")["local"], "names no source of pillar")
	f.write("salt/t.j2", "{{ port }}")
	f.run(exitFailed, "--local", "--id=a", "state.check", "app")
}

func TestCheckReportsWarnings(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster":         "{web1: {user: root}, web2: {user: root}}",
		"salt/top.sls":   "base: {'*': [clean, colour: red]}",
		"salt/clean.sls": "a: test.nop",
		"salt/odd.sls":   "a: {test.nop: [retry: 5]}",
		"salt/bad.sls":   "{include: [odd], b: test.npo}",
	})
	f.run(exitOK, "--strict", "*", "state.check", "clean")
	f.run(exitUsage, "--strict", "*", "state.apply", "clean")
	const ofTop, ofState = "colour is neither an option", "retry should be"
	for _, id := range []string{"web1", "web2"} {
		wantParts(t, f.results(exitOK, "--offline", "*", "state.check")[id], ofTop)
	}
	wantParts(t, f.results(exitFailed, "--offline", "--strict", "-l", "quiet", "*", "state.check")["web1"], ofTop)
	wantParts(t, f.results(exitFailed, "--offline", "--strict", "*", "state.check", "odd")["web1"], ofState)
	for sls, status := range map[string]int{"odd": exitOK, "bad": exitFailed} {
		args := []string{"--offline", "*", "state.check", sls}
		reports := []string{"r.json", "r.xml", "r.html"}
		for _, name := range reports {
			args = append(args, "--report", f.path(name))
		}
		if _, stderr := f.run(status, args...); strings.Count(stderr, ofState) != 1 {
			t.Errorf("%s does not print its warning once:\n%s", sls, stderr)
		}
		for _, name := range reports {
			wantParts(t, f.read(name), ofState)
		}
	}
}

func TestOfflineGrainsOfAHostNeverSeen(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster":          "{web1: {user: root}, told: {grains: {kernel: Linux}}}",
		"salt/top.sls":    "base: {'not G@kernel:Darwin': [own]}",
		"salt/none.sls":   "base: {'G@kernel:Linux': [own]}",
		"salt/own.sls":    "{{ grains.id }}{{ grains.get('role', '') }}: test.nop",
		"salt/method.sls": "a{{ grains.get('kernel', '') }}: test.nop",
		"salt/get.sls":    "a{{ salt['grains.get']('kernel') }}: test.nop",
		"salt/config.sls": "a{{ salt['config.get']('kernel') }}: test.nop",
		"salt/by.sls":     "a{{ salt['grains.filter_by']({'default': 1}, 'kernel') }}: test.nop",
		"salt/file.sls":   "/etc/x: {file.managed: [source: salt://t.j2, template: jinja]}",
		"salt/t.j2":       "{{ grains.get('kernel') }}",
		"salt/costly.sls": "/etc/x: {file.managed: [source: salt://costly.j2, template: jinja]}",
		"salt/costly.j2":  "{{ grains.gpus | length }}",
	})
	f.run(exitOK, "--offline", "web1", "state.check", "own")
	jobs := []string{"state.check", "state.show_top", "grains.get kernel"}
	for _, sls := range []string{"method", "get", "config", "by", "file"} {
		jobs = append(jobs, "state.check "+sls)
	}
	run := func(status int, id, job string) string {
		return f.results(status, strings.Fields(fmt.Sprint("--offline ", id, " ", job))...)[id]
	}
	for _, job := range jobs {
		if got := run(exitFailed, "web1", job); strings.Count(got, `\"kernel\" needs the host`) != 1 {
			t.Errorf("%s: %s", job, got)
		}
		run(exitOK, "told", job)
	}
	f.write("salt/top.sls", f.read("salt/none.sls"))
	wantParts(t, run(exitFailed, "web1", "state.check"), "kernel")

	f.run(exitOK, "web1", "test.ping")
	run(exitOK, "web1", "state.check file")
	wantParts(t, run(exitOK, "web1", "state.check costly"), "gpus", "checked only in part")
}
