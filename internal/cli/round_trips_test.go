package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var tripLine = regexp.MustCompile(`ask the host first=(\S+) calls=(\d+)|the bundle lacked a file file=(\S+)`)

// wantTrips applies an SLS to web1, and demands what its templates cost in round trips: FUNCTION*CALLS, or a file's name.
func (f *fleet) wantTrips(sls, want string) {
	f.t.Helper()
	_, log := f.run(0, "-l", "debug", "web1", "state.apply", sls)
	var trips []string
	for _, match := range tripLine.FindAllStringSubmatch(log, -1) {
		trips = append(trips, strings.Trim(match[1]+"*"+match[2]+match[3], "*"))
	}
	if diff := cmp.Diff(want, strings.Join(trips, " ")); diff != "" {
		f.t.Errorf("round trips (-want +got):\n%s\n%s", diff, log)
	}
}

func (f *fleet) wantFile(name, want string) {
	f.t.Helper()
	if got := f.read(name); got != want {
		f.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (f *fleet) remove(name string) {
	if err := os.Remove(f.path(name)); err != nil {
		f.t.Fatal(err)
	}
}

const askedFile = "var/cache/xssh/asked/web1.json"

func askingFleet(t *testing.T, files map[string]string) *fleet {
	t.Parallel()
	files["config"] += "cachedir: /cache\n"
	files["roster"] = "web1: {}\nweb2: {}\n"
	return newFleet(t, files)
}

func TestQuestionsGoTogetherAndAreAnsweredAnew(t *testing.T) {
	f := askingFleet(t, map[string]string{"salt/ask.sls": `
{% set has = salt['file.file_exists'] %}
{% set before = [has('@DIR@/a'), has('@DIR@/b'), has('@DIR@/made')] %}
{% set _ = salt['cmd.run']('touch @DIR@/made') %}
@DIR@/seen: {file.managed: [contents: "{{ before }} {{ [has('@DIR@/b'), has('@DIR@/made')] }}"]}
`})
	const one = "file.file_exists*1 "
	f.wantTrips("ask", one+one+one+"cmd.run*1 "+one+"file.file_exists*1")
	f.remove("made")
	f.write("b", "")
	f.wantTrips("ask", "file.file_exists*3 cmd.run*1 file.file_exists*2")
	f.wantFile("seen", "[False, True, False] [True, True]\n")

	if _, log := f.run(0, "-l", "debug", "web2", "state.apply", "ask"); strings.Count(log, "calls=1") != 6 {
		t.Errorf("web2 was asked web1's questions:\n%s", log)
	}
}

func TestAWrongGuessHasNoEffect(t *testing.T) {
	f := askingFleet(t, map[string]string{"link": "", "salt/ask.sls": `
{% if salt['file.file_exists']('@DIR@/link') %}
{% do salt['file.stats']('@DIR@/link') %}{% do salt['file.read']('@DIR@/link') %}{% do salt['cmd.shell']('echo ran >>@DIR@/calls') %}
{% endif %}
done: test.nop
`})
	f.wantTrips("ask", "file.file_exists*1 file.stats*1 file.read*1 cmd.shell*1")
	f.remove("link")
	f.wantTrips("ask", "file.file_exists*2") // file.stats fails there
	f.wantFile("calls", "ran\n")

	// Not even a record that names a command has one run.
	f.write(askedFile, `{"version": 1, "questions": [[["file.file_exists", ["@DIR@/link"], {}], ["cmd.shell", ["echo ran >>@DIR@/calls"], {}]]]}`)
	f.wantTrips("ask", "file.file_exists*1")
	f.wantFile("calls", "ran\n")
}

func TestAGuessThatFailedFailsWhenItIsAsked(t *testing.T) {
	f := askingFleet(t, map[string]string{"file": "", "salt/ask.sls": "{% do salt['cmd.which']('sh') %}\n{% do salt['file.stats']('@DIR@/file') %}\ndone: test.nop\n"})
	f.run(0, "web1", "state.apply", "ask")
	f.remove("file")
	stdout, _ := f.run(20, "web1", "state.apply", "ask")
	wantParts(t, stdout, "ask.sls:2", "file.stats")
}

func TestTheRecordOfQuestions(t *testing.T) {
	f := askingFleet(t, map[string]string{
		"store.yaml": "password: plum-pudding-42", "config": "store: {driver: yaml, files: [@DIR@/store.yaml]}\n",
		"salt/ask.sls":   "{% for name in ['a', 'b', salt['sdb.get']('sdb://store/password')] %}{% do salt['file.file_exists']('/' ~ name) %}{% endfor %}\ndone: test.nop\n",
		"salt/other.sls": "done: test.nop\n",
	})
	f.wantTrips("other", "")
	if _, err := os.Stat(f.path(askedFile)); err == nil {
		t.Error("a run without questions left a record")
	}
	const unguessed = "file.file_exists*1 file.file_exists*1 file.file_exists*1"
	f.write(askedFile, `{"version": 1, "questions": [[`)
	f.wantTrips("ask", unguessed)
	if record := f.read(askedFile); strings.Contains(record, "plum") {
		t.Errorf("the record holds a secret: %s", record)
	}
	f.wantTrips("other", "")
	f.wantTrips("ask", "file.file_exists*2 file.file_exists*1")

	const later = `{"version": 2}`
	f.write(askedFile, later)
	_, log := f.run(0, "web1", "state.apply", "ask")
	wantParts(t, log, "of version 2, and this xssh reads up to version 1")
	f.wantFile(askedFile, later)
}

func TestCommandsThatAreOnlyPrintedGoTogether(t *testing.T) {
	f := askingFleet(t, map[string]string{"salt/run.sls": `
{% set env = {} %}
{% for n in range(3) %}{% do env.update(N=n) %}
@DIR@/fact{{ n }}: {file.managed: [contents: {{ salt['cmd.shell']('echo $N >>@DIR@/calls; echo fact$N', env=env) }}]}
{% endfor %}
{% do salt['cmd.shell']('echo last >>@DIR@/calls') %}
{% do salt['cmd.shell']('echo "word: made" >@DIR@/salt/made.yaml') %}
{% import_yaml 'made.yaml' as made %}
{% do salt['cmd.run']('touch @DIR@/mark') %}
@DIR@/seen: {file.managed: [contents: {{ made.word }} {{ salt['file.file_exists']('@DIR@/mark') }}]}
`})
	f.wantTrips("run", "cmd.shell*5 cmd.run*1 file.file_exists*1")
	f.wantFile("calls", "0\n1\n2\nlast\n")
	f.wantFile("fact1", "fact1\n")
	f.wantFile("seen", "made True\n")
}

func TestNoCommandRunsAfterATemplateHasFailed(t *testing.T) {
	const note = "{% do salt['cmd.shell']('echo WORD >>@DIR@/calls') %}\n"
	before, after := strings.Replace(note, "WORD", "before", 1), strings.Replace(note, "WORD", "after", 1)
	f := askingFleet(t, map[string]string{
		"salt/command.sls":  before + "{{ salt['cmd.run']('false', raise_err=True) }}\n" + after + "{{ 1 // 0 }}",
		"salt/template.sls": before + "{{ 1 // 0 }}\n" + after,
	})
	stdout, _ := f.run(20, "web1", "state.apply", "command")
	wantParts(t, stdout, "command.sls:2", "exited with status 1")
	stdout, _ = f.run(20, "web1", "state.apply", "template")
	wantParts(t, stdout, "template.sls:2", "zero")
	f.wantFile("calls", "before\nbefore\n")
}

func TestComputedImportsTravelWithTheNextBundle(t *testing.T) {
	f := askingFleet(t, map[string]string{
		"salt/app.sls":   "@DIR@/conf: {file.managed: [source: salt://conf.j2, template: jinja, context: {own: own, usual: usual}]}",
		"salt/conf.j2":   "{% include [own ~ '.txt', usual ~ '.txt'] %}",
		"salt/usual.txt": "one",
	})
	f.wantTrips("app", "own.txt usual.txt")
	f.write("salt/usual.txt", "two")
	f.wantTrips("app", "")
	f.wantFile("conf", "two")
	f.write("salt/own.txt", "own")
	f.wantTrips("app", "")
	f.wantFile("conf", "own")
}
