package debconf

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestParse(t *testing.T) {
	got, err := parse("# note\n\np\tp/a  string two \\\n  words\np p/b note\n")
	if diff := cmp.Diff([]Answer{{"p", "p/a", "string", "two words"}, {"p", "p/b", "note", ""}}, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if _, err := parse("\np p/a strnig x"); err == nil || !strings.HasPrefix(err.Error(), "line 2:") {
		t.Errorf("a bad type gave %v", err)
	}
}

func TestHas(t *testing.T) {
	db := database{}
	db.add("Name: p/a\nValue: yes: no\nOwners: p, q\nFlags: seen\nVariables:\n Value: other\n\nName: p/b\nOwners: p\n")
	for answer, want := range map[Answer]bool{
		{"q", "p/a", "string", "yes: no"}: true,
		{"q", "p/a", "string", "other"}:   false,
		{"r", "p/a", "string", "yes: no"}: false,
		{"p", "p/a", "seen", "true"}:      true,
		{"p", "p/b", "seen", "true"}:      false,
		{"p", "p/c", "string", ""}:        false,
	} {
		if db.Has(answer) != want {
			t.Errorf("Has(%v) is not %t", answer, want)
		}
	}
}

func TestWithTheRealDebconf(t *testing.T) {
	testkit.NeedProgram(t, setter)
	if !testkit.Isolate(t, "/var/cache/debconf/") {
		return
	}
	h := statetest.New(t)
	h.Serve("plain", "p p/b boolean true\n")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "debconf.set", Args: arg.Of("p", "p/a", "string", "two", "words # and more"), Want: "True"},
		{Function: "debconf.set", Args: arg.Of("p", "p/a", "string", "two\nlines"), WantErr: "one line"},
		{Function: "debconf.set_file", Args: arg.Of("salt://plain"), Want: "True"},
		{Function: "debconf.show", Args: arg.Of("p"), Want: "[['p/a', 'string', 'two words # and more'], ['p/b', 'boolean', 'true']]"},
		{Function: "debconf.show", Args: arg.Of("q"), Want: "None"},
		{Function: "debconf.get_selections", Want: "{'p': [['p/a', 'string', 'two words # and more'], ['p/b', 'boolean', 'true']]}"},
	})
	h.Converge("debconf.set", "name", "p", "data", data.NewMap("p/c", data.NewMap("type", "password", "value", `a\b`)))

	h.Serve("twice", "p p/a seen false\np p/a string first\nq p/a string {{ word }}\np p/b boolean false\np p/b seen false\n")
	file := []any{"name", "twice", "source", "salt://twice", "template", "jinja", "word", "last"}
	if got := h.Apply("debconf.set_file", file...); got.Outcome != state.Succeeded {
		t.Error(got.Comment)
	}
	h.Unchanged("debconf.set_file", file...)
	testkit.WantOutput(t, "debconf-show p | grep -v p/c | LC_ALL=C sort -r", "* p/a: last\n  p/b: false")
}

func TestPasswordsThatCannotBeReadAreNotLeftOut(t *testing.T) {
	testkit.NeedProgram(t, setter)
	if !testkit.Isolate(t, "/var/cache/debconf/") {
		return
	}
	h := statetest.New(t)
	plain, secret := data.NewMap("p/a", data.NewMap("type", "string", "value", "a")), data.NewMap("p/b", data.NewMap("type", "password", "value", "b"))
	asNobody := func(do func()) {
		testkit.Check(t, os.Chmod("/var/cache/debconf", 0o755))
		testkit.Check(t, syscall.Seteuid(65534))
		defer func() { testkit.Check(t, syscall.Seteuid(0)) }()
		do()
	}
	h.Converge("debconf.set", "name", "p", "data", plain)
	asNobody(func() {
		moduletest.CheckIn(t, h.Env, []moduletest.Case{{Function: "debconf.show", Args: arg.Of("p"), Want: "[['p/a', 'string', 'a']]"}})
	})
	h.Converge("debconf.set", "name", "p", "data", secret)
	asNobody(func() {
		moduletest.CheckIn(t, h.Env, []moduletest.Case{{Function: "debconf.show", Args: arg.Of("p"), WantErr: "only root"}})
		if got := state.CarryOut(t.Context(), h.Env, Set{Name: "p", Data: plain}); got.Outcome != state.Succeeded {
			t.Error(got.Comment)
		}
		if got := state.CarryOut(t.Context(), h.Env, Set{Name: "p", Data: secret}); !strings.Contains(got.Comment, "only root") {
			t.Error(got.Comment)
		}
	})
}

func TestAByteOrderMarkIsNoPartOfThePackage(t *testing.T) {
	h := statetest.New(t)
	answers, err := load(t.Context(), h.Env, h.Write("answers", "\uFEFFp p/a string b\r\n"), fetch.Template{}, nil)
	if want := (Answer{"p", "p/a", "string", "b"}); err != nil || len(answers) != 1 || answers[0] != want {
		t.Errorf("got %q, %v", answers, err)
	}
}
