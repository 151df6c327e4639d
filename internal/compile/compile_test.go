package compile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site/roots"
)

// load loads the SLS "main" from files that are named saltenv/path.
func load(t *testing.T, files map[string]string, opts ...any) (*High, error) {
	t.Helper()
	root, folders := t.TempDir(), new(data.Map)
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(strings.ReplaceAll(text, "\t", "")), 0o600)); err != nil {
			t.Fatal(err)
		}
		saltenv, _, _ := strings.Cut(name, "/")
		folders.Set(saltenv, []string{filepath.Join(root, saltenv)})
	}
	env := module.NewEnv(data.Target{ID: "web1"})
	env.Opts = data.NewMap(opts...)
	var err error
	if env.Files, err = roots.Open(folders, roots.Options{}); err != nil {
		t.Fatal(err)
	}
	return Load(t.Context(), env, data.NewMap("base", []string{"main"}))
}

// wantChunks compares some keys of each chunk.
func wantChunks(t *testing.T, high *High, loadErr error, keys string, want ...string) {
	t.Helper()
	chunks, err := high.Chunks()
	var got []string
	for _, chunk := range chunks {
		var values []string
		for key := range strings.FieldsSeq(keys) {
			if value, ok := chunk.Low.Lookup(key); ok {
				values = append(values, data.Str(value))
			}
		}
		got = append(got, strings.Join(values, " "))
	}
	if diff := cmp.Diff(want, got); diff != "" || loadErr != nil || err != nil {
		t.Errorf("%v %v\n%s", loadErr, err, diff)
	}
}

func TestIncludes(t *testing.T) {
	high, err := load(t, map[string]string{
		"base/main/init.sls":  "include: [.part*, {qa: app}]\nown: test.nop",
		"base/main/part1.sls": "include: [main, ..common]\none: test.nop",
		"base/main/part2.sls": "include: [common]\ntwo: test.nop",
		"base/common.sls":     "common: test.nop",
		"qa/app.sls":          "include: [common]",
		"qa/common.sls":       "other: test.nop",
	})
	wantChunks(t, high, err, "__id__ __env__ order __sls_included_from__",
		"common base 10000 ['main.part1', 'main']", "one base 10001 ['main']", "two base 10002 ['main']",
		"other qa 10003 ['app', 'main']", "own base 10004")
}

func TestOrderAndNames(t *testing.T) {
	files := map[string]string{"base/main.sls": `
		z: {test.nop: [order: last]}
		y: {test.nop: [order: -1]}
		both: {test.nop: [], cmd: [run]}
		many: {test.nop: [names: [b, {a: [x: 1]}, b]]}
		first: {test.nop: [order: first, name: 7]}`}
	high, err := load(t, files)
	wantChunks(t, high, err, "state name order x",
		"test first 0", "cmd both 10000", "test both 10001", "test b 10002.0001", "test a 10002.0002 1", "test y 1010099", "test z 1010100")
	high, err = load(t, files, "state_auto_order", false)
	wantChunks(t, high, err, "state name", "test first", "cmd both", "test a", "test b", "test both", "test y", "test z")
}

func TestExtendUseAndReversedRequisites(t *testing.T) {
	high, err := load(t, map[string]string{
		"base/main.sls": `
			include: [lib, empty, gone]
			exclude: [sls: gone]
			extend: {alias: {test.fail_with_changes: [x: 2, require: [b]]}}
			b: {test.nop: [use: [test: a], watch_in: [null, test: alias], require: [sls: empty, sls: gone]]}`,
		"base/lib.sls":   "a: {test.nop: [name: alias, x: 1, require: [c]]}",
		"base/empty.sls": "",
		"base/gone.sls":  "g: {test.nop: [require_in: [a]]}\nextend: {a: {test: [x: 3]}}",
	})
	for range 2 { // compiling must leave High as it was
		wantChunks(t, high, err, "__id__ fun x require watch", "a fail_with_changes 2 ['c', 'b'] [{'test': 'b'}]", "b nop 2 []")
	}
	declared, err := high.ShowLowSLS()
	if first := declared.Items[0].(*data.Map); err != nil || len(declared.Items) != 3 || first.Text("x") != "1" || first.Has("watch") {
		t.Errorf("show_low_sls gave %s, %v", declared, err)
	}
}

func TestARequisiteIsAddedToOneUserOfAnAnchor(t *testing.T) {
	high, err := load(t, map[string]string{"base/main.sls": `
		a: {test.nop: [&needs {require: [c]}]}
		b: {test.nop: [*needs]}
		c: {test.nop: []}
		d: {test.nop: [require_in: [a]]}
		e: {test.nop: [require_in: [c]]}
		extend: {b: {test: [watch: &watched [c]]}, c: {test: [require: *watched]}}`})
	for range 2 {
		wantChunks(t, high, err, "__id__ require watch", "a ['c', {'test': 'd'}]", "b ['c'] ['c']", "c ['c', {'test': 'e'}]", "d", "e")
	}
}

func TestDisabledRequisites(t *testing.T) {
	high, err := load(t, map[string]string{"base/main.sls": "a: {test.nop: [require: [x], watch_in: [test: y]]}"}, "disabled_requisites", []string{"require", "watch_in"})
	wantChunks(t, high, err, "__id__ require", "a")
}

func TestAllFaultsHaveTheirLines(t *testing.T) {
	high, loadErr := load(t, map[string]string{
		"base/main.sls": `include: [library, librari, ...far]
			taken: test.nop
			7: test.nop
			colon:
			  test.nop:
			twice: {test.nop: [], test.other: []}
			none: {test: []}
			words: {test.nop: [password hunter2]}
			dotted: {test.nop: [require: [test.nop: taken]]}
			ahead: {test.nop: [require_in: [test: takn, test: taken]]}
			extend: {nobody: {test: []}}`,
		"base/library.sls": "taken: test.nop",
	})
	_, err := high.Chunks()
	var got []string
	for _, fault := range diag.Split(errors.Join(loadErr, err)) {
		got = append(got, fault.Error())
	}
	want := []string{
		`main.sls:3: the id 7 is an integer; put it in quotes`,
		`main.sls:5: "colon": test.nop has a colon but no arguments; remove the colon or write []`,
		`main.sls:6: "twice" has more than one test state; give each its own id`,
		`library.sls:1: the id "taken" of base:library is already declared in base:main, at main.sls:2`,
		`main.sls:1: there is no SLS "librari" in the saltenv base (did you mean "library"?)`,
		`main.sls:1: the include "...far" climbs above the top of the tree`,
		`main.sls:7: "none": test names no function`,
		`main.sls:8: "words": the argument "password ..." needs a colon after its name`,
		`main.sls:9: "dotted": require takes a module, not a function: write "test" for "test.nop"`,
		`main.sls:11: cannot extend "nobody", which is not declared in this run`,
		`main.sls:10: "ahead": require_in names "test: takn", which is not declared in this run (did you mean "taken"?)`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
