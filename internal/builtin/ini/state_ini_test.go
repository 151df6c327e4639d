package ini

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestStates(t *testing.T) {
	const text = "top=1\n; note\n\n[a]\n#k = 0\nx=1\n  more\nflag\n\n\n[b]\n  ext = p\n  ext = q\n"
	const a, b = "\n[a]\n#k = 0\nx = 1\n  more\nflag\n", "\n[b]\next = p\next = q\n"
	for _, c := range []struct{ function, args, after, changes string }{
		{"ini.options_present", "sections: {a: {k: 5}}", "top = 1\n; note\n\n[a]\nk = 5\nx = 1\n  more\nflag\n" + b, "{'a': {'k': {'before': None, 'after': '5'}}}"},
		{"ini.options_present", "sections: {top: 2, n: {y: true}}", "top = 2\n; note\n" + a + b + "\n[n]\ny = True\n", "{'top': {'before': '1', 'after': '2'}, 'n': {'before': None, 'after': {'y': 'True'}}}"},
		{"ini.options_present", "{sections: {b: {ext: r}}, strict: true, no_spaces: true}", "; note\n\n[b]\next=r\n", ""},
		{"ini.options_absent", "sections: {b: [ext, none], top: '', none: [x]}", "; note\n" + a + "\n[b]\n", "{'b': {'ext': 'q'}, 'top': '1'}"},
		{"ini.sections_present", "sections: [a, n]", "top = 1\n; note\n" + a + b + "\n[n]\n", "{'n': {'before': None, 'after': {}}}"},
		{"ini.sections_absent", "sections: [a, none]", "top = 1\n; note\n" + b, `{'a': {'x': '1\n  more'}}`},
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
			changes := host.Converge(c.function, args...).Changes.String()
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

func TestSeveralLinesAreAddedOnce(t *testing.T) {
	host := statetest.New(t)
	with := func(key, value string) []any {
		return []any{"name", host.Path("f"), "sections", data.NewMap("s", data.NewMap(key, value))}
	}
	host.Converge("ini.options_present", with("k", " one\nadmin=yes\n\tthree\n")...)
	host.Want("f", "[s]\nk = one\n    admin=yes\n\tthree\n")
	host.Converge("ini.options_present", with("k", "1")...)
	host.Want("f", "[s]\nk = 1\n")
	for _, option := range [][2]string{{"k", "a\n# b"}, {"k", "a\n[b]"}, {"a=b", "c"}, {"a\nb", "c"}, {"#k", "c"}} {
		host.Fails("cannot be stored", "ini.options_present", with(option[0], option[1])...)
	}
	host.Fails("several lines", "ini.sections_present", "name", host.Path("f"), "sections", "a\nb")
}

func TestParallelEditsTakeTurnsAndKeepTheInode(t *testing.T) {
	host := statetest.New(t)
	path := host.Write("f", "[s]\n[z]\n")
	old := testkit.Must(os.Stat(path))
	ctx := hostfs.WithLocking(t.Context())
	var edits sync.WaitGroup
	for i := range 8 {
		edits.Go(func() {
			s := OptionsPresent{File: File{path, defaultDialect}, Sections: data.NewMap("s", data.NewMap(fmt.Sprint("state", i), 1))}
			if result := state.CarryOut(ctx, host.Env, s); result.Outcome != state.Succeeded {
				t.Error(result.Comment)
			}
		})
		edits.Go(func() {
			if _, err := host.Env.Call(ctx, "ini.set_option", arg.Of(path, data.NewMap("s", data.NewMap(fmt.Sprint("function", i), 1)))); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	if strings.Count(host.Read("f"), " = 1\n") != 16 || !os.SameFile(old, testkit.Must(os.Stat(path))) {
		t.Errorf("an option is lost, or the file is a new one:\n%s", host.Read("f"))
	}
}
