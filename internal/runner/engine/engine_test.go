package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	_ "github.com/xssh/xssh/internal/builtin/cmd"
	_ "github.com/xssh/xssh/internal/builtin/module"
	_ "github.com/xssh/xssh/internal/builtin/test"
	"github.com/xssh/xssh/internal/compile"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/site/roots"
)

// probe is a state that cannot react to watch. It makes the file that it names, or reports what it sees.
type probe struct {
	Name string `arg:"name"`
}

func (s probe) Precheck() error {
	if s.Name == "amiss" {
		return errors.New("as asked")
	}
	return nil
}

func (s probe) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	if s.Name == "panic" {
		panic("as asked")
	}
	p := state.Unchanged("%s %s", env.Saltenv, env.Grains.Text("round"))
	if filepath.IsAbs(s.Name) {
		p.Add("write", func(context.Context) error { return os.WriteFile(s.Name, nil, 0o666) }).Reports("made", true).Always()
	}
	return p, nil
}

func init() { state.Register("probe.run", probe{}) }

// chunksOf compiles YAML in which the common test states have short names.
func chunksOf(t testing.TB, text string) []state.Chunk {
	t.Helper()
	text = strings.NewReplacer(
		"CHANGE", "test.succeed_with_changes", "KEEP", "test.succeed_without_changes",
		"FAIL", "test.fail_without_changes", "DIR", t.TempDir(), "\t", "",
	).Replace(text)
	value, err := yamlio.Load("test", text, yamlio.Salt)
	if err != nil {
		t.Fatal(err)
	}
	high, err := compile.FromData(value.(*data.Map))
	if err != nil {
		t.Fatal(err)
	}
	chunks, err := high.Chunks()
	if err != nil {
		t.Fatal(err)
	}
	// With no order given they sort by module and name; these tests want them as written.
	ids := value.(*data.Map)
	slices.SortStableFunc(chunks, func(a, b state.Chunk) int { return ids.Line(a.Low.Get("__id__")) - ids.Line(b.Low.Get("__id__")) })
	return chunks
}

func newEnv() *module.Env { return module.NewEnv(data.Target{ID: "web1"}) }

func results(t *testing.T, env *module.Env, options Options, text string) ([]*data.Map, error) {
	t.Helper()
	var returns []*data.Map
	err := Run(t.Context(), env, chunksOf(t, text), options, func(event outcome.Event) {
		if event.Return != nil {
			returns = append(returns, event.Return)
		}
	})
	slices.SortFunc(returns, func(a, b *data.Map) int { return int(a.Get("__run_num__").(int64) - b.Get("__run_num__").(int64)) })
	return returns, err
}

// summary lists the ids in run order, with ! for failed, ? for pending and * for changes.
func summary(returns []*data.Map) string {
	var words []string
	for _, r := range returns {
		word := r.Text("__id__") + map[data.Value]string{false: "!", nil: "?"}[r.Get("result")]
		if r.Map("changes").Len() > 0 {
			word += "*"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestRun(t *testing.T) {
	for name, test := range map[string]struct{ sls, real, dry string }{
		"kinds run in a fixed order": {`
			a: {KEEP: [onchanges: [d], watch: [c], require: [b]]}
			d: CHANGE
			c: KEEP
			b: KEEP`, "b c d* a", "b c d?* a"},
		"watch is require where it cannot react": {`
			a: {probe.run: [require_any: [c], watch: [b]]}
			c: KEEP
			b: CHANGE`, "b* c a", "b?* c a"},
		"a reaction only if it changed nothing itself": {`
			a: CHANGE
			b: {KEEP: [watch: [a]]}
			c: {KEEP: [watch: [a], unless: 'true']}`, "a* b* c", "a?* b* c"},
		"an untriggered state does not satisfy require_any": {`
			a: FAIL
			b: KEEP
			c: {CHANGE: [onchanges: [b]]}
			d: {CHANGE: [require_any: [a, c]]}
			e: {CHANGE: [require_any: [a, b]]}`, "a! b c d! e*", "a! b c d! e?*"},
		"onfail_all pulls in what it names": {`
			a: {CHANGE: [onfail_all: [b, c]]}
			b: FAIL
			c: FAIL`, "b! c! a*", "b! c! a?*"},
		"prereq by a glob": {`
			web1: CHANGE
			calm: KEEP
			drain: {CHANGE: [prereq: [test: web*]]}
			idle: {CHANGE: [prereq: [calm]]}`, "drain* web1* idle calm", "drain?* web1?* idle calm"},
		"prereq foresees a reaction": {`
			drain: {CHANGE: [prereq: [service]]}
			service: {KEEP: [watch: [conf]]}
			conf: CHANGE`, "conf* drain* service*", "conf?* drain?* service*"},
		"prereq on states that depend on each other": {`
			service: {KEEP: [watch: [conf]]}
			conf: CHANGE
			drain: {CHANGE: [prereq: [service, conf]]}`, "drain* conf* service*", "drain?* conf?* service*"},
		"a failed prereq holds back its target": {`
			drain: {FAIL: [prereq: [release]]}
			release: CHANGE`, "drain! release!", "drain! release!"},
		"listeners run once, also after failhard": {`
			a: {CHANGE: [listen_in: [test: b]]}
			b: {KEEP: [listen: [a]]}
			c: {FAIL: [failhard: true]}
			d: KEEP`, "a* b c! listener_b*", "a?* b c! d listener_b*"},
		"test on one state": {`
			a: {CHANGE: [test: true]}
			b: {CHANGE: [test: false]}`, "a?* b*", "a?* b?*"},
		"a panic fails one state": {`
			panic: probe.run
			b: KEEP`, "panic! b", "panic! b"},
		"conditions": {`
			a: {CHANGE: [onlyif: [{fun: cmd.run_all, args: ['echo x'], get_return: stderr}]]}
			b: {CHANGE: [unless: [{fun: cmd.run, cmd: 'sh -c "echo x; exit 1"'}]]}
			c: {CHANGE: [onlyif: false]}
			d: {CHANGE: [onlyif: 'true', cwd: /no/such]}
			e: {CHANGE: [onlyif: 'true', cwd: /no/such, cmd_opts_exclude: cwd]}
			f: {CHANGE: [unless: 'exit 3', success_retcodes: [3]]}
			g: {CHANGE: [unless: [{fun: test.exception}]]}`, "a b* c* d e* f g!", "a b?* c?* d e?* f g!"},
		"a condition that cannot run is a failure": {`
			a: {CHANGE: [onlyif: 'true', runas: no-such-user]}
			b: {CHANGE: [unless: 'false', runas: no-such-user]}
			c: {cmd.run: [name: 'true', unless: 'false', shell: /no/such]}
			d: {CHANGE: [unless: sleep 60, timeout: 0.05]}
			e: {CHANGE: [onlyif: [{fun: cmd.run, cmd: sleep 60, timeout: 0.05}]]}
			f: {CHANGE: [onlyif: 'kill -9 $$']}`, "a! b! c! d! e! f!", "a! b! c! d! e! f!"},
		"a dry run allows for a user that is yet to come": {`
			a: CHANGE
			b: {CHANGE: [onlyif: 'true', runas: no-such-user]}`, "a* b!", "a?* b?*"},
		"a failed state does not react": {`
			a: CHANGE
			b: {FAIL: [watch: [a]]}`, "a* b!", "a?* b!"},
		"null is the default": {`
			a: {CHANGE: [onlyif: null, unless: null, retry: null, creates: null, failhard: null]}`, "a*", "a?*"},
		"a dry run does not trust an unless whose folder is yet to come": {`
			a: {cmd.run: [name: mkdir DIR/new]}
			b: {cmd.run: [name: 'true', cwd: DIR/new, unless: 'false']}`, "a* b*", "a?* b?*"},
		"check_cmd has the last word, but not on what is pending": {`
			a: {FAIL: [check_cmd: 'true']}
			b: {CHANGE: [check_cmd: ['true', 'false']]}`, "a b!*", "a b?*"},
		"retry": {`
			a: {cmd.run: [name: 'echo >>DIR/n; test $(wc -l <DIR/n) = 3', retry: {attempts: 4, interval: 0}]}
			b: {cmd.run: [name: 'mkdir DIR/once', retry: {attempts: 9, interval: 0, until: false}]}`, "a* b!*", "a?* b?*"},
		"parallel states overlap": {`
			make: {cmd.run: [name: mkfifo DIR/p]}
			both: {KEEP: [require: [cmd: read, cmd: write]]}
			read: {cmd.run: [name: cat DIR/p, parallel: true, timeout: 20]}
			write: {cmd.run: [name: echo >DIR/p, parallel: true, timeout: 20]}`, "make* read* write* both", "make?* read?* write?* both"},
		"umask is for one state": {`
			a: {probe.run: [name: DIR/a, umask: '077', parallel: true]}
			b: {probe.run: [name: DIR/b]}
			c: {KEEP: [check_cmd: ['test -n "$(find DIR/a -perm 600)"', 'test -z "$(find DIR/b -perm 600)"']]}`, "a* b* c", "a?* b?* c!"},
		"a slot is checked when it is filled": {`
			a: {cmd.run: [name: 'true', timeout: '__slot__:salt:test.echo(soon)']}
			b: {cmd.run: [name: '__slot__:salt:test.arg(exit).args.0 ~ " 0"']}`, "a! b*", "a! b?*"},
	} {
		for dry, want := range map[bool]string{false: test.real, true: test.dry} {
			env := newEnv()
			env.Test = dry
			returns, err := results(t, env, Options{}, test.sls)
			if got := summary(returns); err != nil || got != want {
				t.Errorf("%s (test=%t): got %q, %v; want %q", name, dry, got, err, want)
			}
		}
	}
}

func TestFaultsComeAtOnceAndNothingRuns(t *testing.T) {
	returns, err := results(t, newEnv(), Options{}, `
		fine: CHANGE
		typo: test.npo
		bad: {cmd.run: [timeout: soon, names: [x, y]]}
		lost: {KEEP: [require: [test: fien, cmd: fine], listen: [nobody]]}
		egg: {KEEP: [require: [hen]]}
		hen: {KEEP: [watch: [egg]]}
		call: {module.run: [test.pign: []]}
		when: {KEEP: [unless: [fun: test.ture]]}
		slot: {probe.run: [name: '__slot__:salt:test.ehco(x)', namez: x]}
		other: {probe.run: [provider: yum]}`)
	var got []string
	for _, fault := range diag.Split(err) {
		got = append(got, fault.Error())
	}
	want := []string{
		`"typo": xssh has no state function "test.npo" (did you mean "test.nop"?); if Salt has it, set salt_python to borrow it`,
		`"bad": the argument "timeout" must be a number, not text`,
		`"lost": require names "test: fien", which is not declared in this run (did you mean "fine"?)`,
		`"lost": require names "cmd: fine", which is not declared in this run (did you mean "test: fine"?)`,
		`"egg": the requisites form a cycle: test: egg -require-> test: hen -watch-> test: egg`,
		`"call": there is no function "test.pign" (did you mean "test.ping"?); if Salt has it, set salt_python to borrow it`,
		`"when": there is no function "test.ture" (did you mean "test.true"?); if Salt has it, set salt_python to borrow it`,
		`"slot": there is no function "test.ehco" (did you mean "test.echo"?); if Salt has it, set salt_python to borrow it`,
		`"slot": unknown argument "namez" (did you mean "name"?)`,
		`"other": xssh does not support the argument "provider"`,
		`"lost": listen names "nobody", which is not declared in this run`,
	}
	if diff := cmp.Diff(want, got); diff != "" || returns != nil {
		t.Errorf("ran %q\n%s", summary(returns), diff)
	}
}

func TestCheckWarnsOfWhatSaltIgnores(t *testing.T) {
	warnings, err := Check(t.Context(), newEnv(), chunksOf(t, `a: {KEEP: [require_in: [nobody], unless: true, retry: 5, colour: red, provider: systemd]}`), Limits{})
	for _, want := range []string{`require_in names "nobody"`, "unless holds True", "retry should be", `"colour"`, "provider: systemd"} {
		if err != nil || !strings.Contains(fmt.Sprint(warnings), want) {
			t.Errorf("got %v, %v; want %q", warnings, err, want)
		}
	}
}

func TestAnOptionOfAConditionIsNotCalledIdle(t *testing.T) {
	for text, want := range map[string]int{`a: {file.managed: [name: /a, cwd: /, shell: /bin/sh, unless: 'true']}`: 0, `a: {file.managed: [name: /a, cwd: /, shell: /bin/sh]}`: 2} {
		if warnings, err := Check(t.Context(), newEnv(), chunksOf(t, text), Limits{}); err != nil || strings.Count(fmt.Sprint(warnings), "has no effect") != want {
			t.Errorf("%s: got %v, %v", text, warnings, err)
		}
	}
}

func TestPrecheckFailsOnlyItsState(t *testing.T) {
	const text = "amiss: probe.run\nb: CHANGE"
	if _, err := Check(t.Context(), newEnv(), chunksOf(t, text), Limits{}); !strings.HasSuffix(fmt.Sprint(err), `"amiss": as asked`) {
		t.Errorf("the check gave %v", err)
	}
	returns, err := results(t, newEnv(), Options{}, text)
	if err != nil || len(returns) != 2 || returns[0].Get("result") != false || returns[1].Get("result") != true {
		t.Errorf("the run gave %v, %v", returns, err)
	}
}

func TestCheckSources(t *testing.T) {
	env, root := newEnv(), t.TempDir()
	err := os.WriteFile(filepath.Join(root, "setup.sh"), nil, 0o600)
	if err == nil {
		env.Files, err = roots.Open(data.NewMap("base", []string{root}), roots.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	_, err = Check(t.Context(), env, chunksOf(t, `
		a: {cmd.script: [source: [salt://first.sh, salt://setup.sh]]}
		b: {cmd.script: [source: /on/the/host]}
		c: {cmd.script: [source: salt://setpu.sh]}`), Limits{})
	if want := `"c": there is no salt://setpu.sh in the saltenv base (did you mean "setup.sh"?)`; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestOnlyIDIgnoresTheFaultsOfOthers(t *testing.T) {
	returns, err := results(t, newEnv(), Options{OnlyID: "a"}, `
		a: {KEEP: [require: [b]]}
		b: CHANGE
		c: {KEEP: [require: [missing], listen: [b]]}`)
	if got := summary(returns); err != nil || got != "b* a" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestStop(t *testing.T) {
	stop := make(chan struct{})
	var finished []string
	err := Run(t.Context(), newEnv(), chunksOf(t, "a: {FAIL: [retry: {interval: 600}]}\nb: KEEP"), Options{Stop: stop}, func(event outcome.Event) {
		if event.Return == nil {
			close(stop)
		} else {
			finished = append(finished, event.Return.Text("__id__"))
		}
	})
	if !errors.Is(err, ErrStopped) || !slices.Equal(finished, []string{"a"}) {
		t.Errorf("got %v, %v", finished, err)
	}
}

func TestLaterStatesSeeReloadedGrainsInTheirOwnSaltenv(t *testing.T) {
	regather := func(*data.Map) (*data.Map, error) { return data.NewMap("round", 2), nil }
	returns, err := results(t, newEnv(), Options{Regather: regather}, `
		a: {probe.run: [reload_grains: true]}
		b: {probe.run: [saltenv: qa]}`)
	if err != nil || returns[0].Text("comment") != "base " || returns[1].Text("comment") != "qa 2" {
		t.Errorf("got %v, %v", returns, err)
	}
}

func TestParseSlot(t *testing.T) {
	s, err := parseSlot(`__slot__:salt:cmd.run_all("a, \"b\" (~)", f(1,2), cwd=/tmp).x.y ~ " /z"`)
	got := fmt.Sprintf("%s|%s|%s|%s|%s", s.function, data.Repr(data.Tuple(s.args.Positional)), s.args.Keywords, s.path, s.suffix)
	if want := `cmd.run_all|('a, "b" (~)', 'f(1,2)')|{'cwd': '/tmp'}|x.y| /z`; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	for _, bad := range []string{"__slot__:salt:f", "__slot__:other:f()", `__slot__:salt:f("a)`} {
		if _, err := parseSlot(bad); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

// BenchmarkRun compiles and runs states that use every way of naming a requisite. Its ns/state should not grow.
func BenchmarkRun(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		declarations := new(data.Map)
		for i := range size {
			args := data.NewList("nop", data.NewMap("name", fmt.Sprint("name", i, ".")), data.NewMap("order", size-i))
			sls := "early"
			if i >= size/2 {
				sls = "late"
				args.Append(data.NewMap("require", data.NewList(
					data.NewMap("sls", "early"), fmt.Sprint("id", i-1), data.NewMap("test", fmt.Sprint("name", i-2, ".*")),
				)))
			} else {
				args.Append(data.NewMap("watch_in", data.NewList(data.NewMap("test", fmt.Sprint("name", i+1, ".")))))
			}
			declarations.Set(fmt.Sprint("id", i), data.NewMap("test", args, "__sls__", sls))
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				high, loadErr := compile.FromData(declarations)
				chunks, compileErr := high.Chunks()
				if err := errors.Join(loadErr, compileErr, Run(b.Context(), newEnv(), chunks, Options{}, func(outcome.Event) {})); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/state")
		})
	}
}
