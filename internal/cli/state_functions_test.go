package cli

import (
	"strings"
	"syscall"
	"testing"
)

func TestQuestionsAboutTheTree(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster":          "web1: {user: root}",
		"salt/top.sls":    "base: {'*': [ignore_missing: True, a, absent, 'z*'], 'db*': [absent]}",
		"salt/a.sls":      "{one: test.nop, two: {test.nop: [names: [x, y]]}}",
		"salt/inc.sls":    "include: [a]",
		"salt/empty.sls":  "",
		"salt/broken.sls": "{% if %}",
		"salt/self.sls":   "{{ salt['state.id_exists']('a', 'self') }}",
	})
	// The answers are Salt's.
	const questions = `{% for m in ['a', 'absent', 'a,absent', 'i*', 'z*', 'empty', ['a', 'inc']] %}{{ salt['state.sls_exists'](m) }},{% endfor %}` +
		`{% for i in ['one', 'one,two', 'x', ['one', 'no']] %}{{ salt['state.id_exists'](i, 'inc') }},{% endfor %}`
	f.wantResult(`"True,False,False,True,False,True,True,True,True,False,False,"`, "web1", "--offline", "slsutil.renderer", "default_renderer=jinja", "string="+questions)
	f.wantResult("true", "web1", "state.sls_exists", "broken")
	f.wantResult("false", "web1", "state.id_exists", "three", "a")
	wantParts(t, f.results(exitFailed, "web1", "state.id_exists", "one", "broken")["web1"], "broken.sls:1")
	wantParts(t, f.results(exitFailed, "web1", "state.show_sls", "self")["web1"], "cannot ask for its own ids")

	f.wantResult(`{"base": ["a"]}`, "web1", "--offline", "state.show_top")
	wantParts(t, f.results(exitFailed, "--local", "--id=db1", "state.apply")["local"], `no SLS \"absent\"`)
}

func TestTemplateStr(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": "web1: {user: root}"})
	text := f.path("made") + ":\n  file.managed:\n    - contents: {{ grains.id }}\n"
	if f.run(exitOK, "web1", "state.template_str", text); f.read("made") != "web1\n" {
		t.Errorf("made %q", f.read("made"))
	}
	for _, key := range []string{"include", "exclude"} {
		wantParts(t, f.results(exitFailed, "web1", "state.template_str", text+key+": [a]\n")["web1"], ":4: "+key+" works only in an SLS file")
	}
}

func TestStateRunningNamesOnlyAnotherRun(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster": "web1: {user: root}",
		"salt/hold.sls": `
own: {module.run: [state.running: []]}
hold: {cmd.run: [name: 'echo >@DIR@/started; read word <@DIR@/release']}`,
	})
	for _, name := range []string{"started", "release"} {
		if err := syscall.Mkfifo(f.path(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	f.wantResult("[]", "web1", "state.running")
	held := make(chan string)
	go func() {
		var out lockedText
		Main([]string{"-c", f.dir, "--out=json", "web1", "state.apply", "hold"}, &out, &out)
		held <- out.String()
	}()
	f.read("started")
	during := f.results(exitOK, "web1", "state.running")["web1"]
	f.write("release", "\n")
	if own := <-held; !strings.Contains(during, "states are running for") || !strings.Contains(own, `"state.running": []`) {
		t.Errorf("another run saw %s, and the run itself %s", during, own)
	}
}
