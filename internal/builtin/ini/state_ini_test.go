package ini

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestStates(t *testing.T) {
	const text = "top=1\n; note\n\n[a]\n#k = 0\nx=1\n  more\nflag\n\n\n[b]\n  ext = p\n  ext = q\n"
	const a, b = "\n[a]\n#k = 0\nx = 1\n  more\nflag\n", "\n[b]\next = p\next = q\n"
	for _, c := range []struct{ function, args, after, changes string }{
		{"options_present", "sections: {a: {k: 5}}", "top = 1\n; note\n\n[a]\nk = 5\nx = 1\n  more\nflag\n" + b, "{'a': {'k': {'before': None, 'after': '5'}}}"},
		{"options_present", "sections: {top: 2, n: {y: true}}", "top = 2\n; note\n" + a + b + "\n[n]\ny = True\n", "{'top': {'before': '1', 'after': '2'}, 'n': {'before': None, 'after': {'y': 'True'}}}"},
		{"options_present", "{sections: {b: {ext: r}}, strict: true, no_spaces: true}", "; note\n\n[b]\next=r\n", ""},
		{"options_absent", "sections: {b: [ext, none], top: '', none: [x]}", "; note\n" + a + "\n[b]\n", "{'b': {'ext': 'q'}, 'top': '1'}"},
		{"sections_present", "sections: [a, n]", "top = 1\n; note\n" + a + b + "\n[n]\n", "{'n': {'before': None, 'after': {}}}"},
		{"sections_absent", "sections: [a, none]", "top = 1\n; note\n" + b, `{'a': {'x': '1\n  more'}}`},
	} {
		t.Run(c.function, func(t *testing.T) {
			host := statetest.New(t)
			given, err := yamlio.Load("args", c.args, yamlio.Salt)
			if err != nil {
				t.Fatal(err)
			}
			args := []any{"name", host.Write("f", text)}
			for key, value := range given.(*data.Map).All() {
				args = append(args, key, value)
			}
			changes := host.Converge("ini."+c.function, args...).Changes.String()
			host.Want("f", c.after)
			if c.changes != "" && changes != c.changes {
				t.Errorf("got the changes %s", changes)
			}
		})
	}
}

func TestMissingFile(t *testing.T) {
	host := statetest.New(t)
	host.Unchanged("ini.sections_absent", "name", host.Path("f"), "sections", "a")
	host.Converge("ini.options_present", "name", host.Path("f"), "sections", data.NewMap("s", data.NewMap("a", 1)), "separator", " ")
	host.Want("f", "[s]\na 1\n")
}
