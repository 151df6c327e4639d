package render_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStateconf(t *testing.T) {
	const parameters = ".p: {stateconf.set: [port: 80]}\n# --- end of state config ---\nx: {test.nop: [name: {{ p.port }}]}"
	// The files of one row are rendered in order for one host, and the last one counts.
	for _, c := range []struct {
		files []string
		want  string
	}{
		{[]string{"#!stateconf\n.a: test.nop\nb: {test.nop: [watch_in: [test: .a, test: '.db::c']]}"},
			"{'b': {'test.nop': [{'watch_in': [{'test': 'app::a'}, {'test': 'db::c'}]}]}, 'app::a': {'test.nop': [{'name': 'a'}]}, " +
				"'app::goal': {'stateconf.set': [{'require': [{'test': 'app::a'}, {'test': 'b'}]}]}}"},
		{[]string{"#!stateconf -G yaml . jinja\ninclude: [.db, {{ sls_dir }}]\nexclude: [sls: .old]"},
			"{'include': [{'base': 'db'}, 'app'], 'exclude': [{'sls': 'old'}]}"},
		{[]string{"#!stateconf -G\n" + parameters},
			"{'x': {'test.nop': [{'name': 80}]}, 'app::p': {'stateconf.set': [{'port': 80}]}}"},
		{[]string{"#!stateconf -G\nextend: {'app::p': {stateconf.set: [port: 81]}}", "#!stateconf -G\n" + parameters},
			"{'x': {'test.nop': [{'name': 81}]}, 'app::p': {'stateconf.set': [{'port': 80}]}}"},
		{[]string{"#!stateconf -o\na: test.nop"}, `app/init.sls:1: of the options of stateconf, xssh supports only -G and "yaml . jinja", not "-o"`},
		{[]string{"#!stateconf\ninclude: [..db]"}, `app/init.sls: "..db" climbs above the top of the tree`},
		{[]string{"#!stateconf\n.a: test.nop\napp::a: test.nop"}, `app/init.sls: ".a" stands for "app::a", which is already declared`},
	} {
		env, got := newEnv(t, ""), ""
		for _, text := range c.files {
			got = outcome(t, env, text)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%q (-want +got):\n%s", c.files, diff)
		}
	}
}
