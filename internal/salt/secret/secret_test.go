package secret

import (
	"cmp"
	"slices"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestHideIn(t *testing.T) {
	var s Set
	for _, value := range []string{"plum", "plum tart", "no", "8214", "first line\n  second line\n"} {
		s.Add(value)
	}
	for _, test := range []struct{ value, want data.Value }{
		{"pw=plum tart, plum", "pw=<hidden>, <hidden>"},
		{"+second line", "+<hidden>"},
		{"no", Mask},
		{"nothing", "nothing"},
		{data.NewMap("pin", 8214, "n", data.NewList(82140, data.Bytes("plum"))), data.NewMap("pin", Mask, "n", data.NewList(82140, data.Bytes(Mask)))},
	} {
		if got := s.HideIn(test.value); !data.Equal(got, test.want) {
			t.Errorf("%v is shown as %v, not %v", test.value, got, test.want)
		}
	}
}

func setOf(values ...string) *Set {
	s := new(Set)
	s.Add(values...)
	return s
}

func TestHide(t *testing.T) {
	s := setOf(`quince"and&médlar`, "correct horse battery", "42", "abcdef", "defghi")
	for text, want := range map[string]string{
		`"quince\"and&m\u00e9dlar"`:                `"<hidden>"`,
		"p=quince%22and%26m%C3%A9dlar;":            "p=<hidden>;",
		"<a>quince&#34;and&amp;médlar</a>":         "<a><hidden></a>",
		"key: correct horse\n  battery\nport: 80":  "key: <hidden>\nport: 80",
		"Y29ycmVjdCBob3JzZSBiYXR0ZXJ5":             Mask,
		"Basic YTpjb3JyZWN0IGhvcnNlIGJhdHRlcnk=":   "Basic YTp<hidden>k=",
		"abcdefghi":                                Mask,
		"42\n":                                     "<hidden>\n",
		"pin = \"42\"\nport=4242\nsome 42 of them": "pin = \"<hidden>\"\nport=4242\nsome 42 of them",
		"a correct horse":                          "a correct horse",
	} {
		if got := s.Hide(text); got != want {
			t.Errorf("%q is shown as %q, not %q", text, got, want)
		}
	}
}

func TestURLsAreHiddenWithoutAnySecretKnown(t *testing.T) {
	var none *Set
	for text, want := range map[string]string{
		"clone 'http://ada:p@ss@git.example:80/a.git' failed": "clone 'http://<redacted>@git.example:80/a.git' failed",
		"git+https://ghp_abc@git.example/a.git@v1":            "git+https://<redacted>@git.example/a.git@v1",
		"redis://:plum@db/0":                                  "redis://<redacted>@db/0",
		"postgres://app:pl/um@db/app":                         "postgres://<redacted>@db/app",
		"https://x.example/a?ref=main&private_token=plum&b=1": "https://x.example/a?ref=main&private_token=<redacted>&b=1",
		"http://proxy/?u=ftp://ada:plum@x.example/":           "http://proxy/?u=ftp://<redacted>@x.example/",
		"http://<redacted>@x.example/":                        "",
		"ssh://git@git.example:22/a.git":                      "",
		"https://registry.example:8443/@scope/name":           "",
		"http://[::1]:80/@a":                                  "",
		"salt://units/a@.service?saltenv=base":                "",
	} {
		if got := none.Hide(text); got != cmp.Or(want, text) {
			t.Errorf("%s is shown as %s", text, got)
		}
	}
}

func TestKeysAndFormerValuesAreHidden(t *testing.T) {
	m := data.NewMap
	got := setOf("plum", "pear").HideIn(m(
		"/a-plum", 1, "/a-pear", 2, "pw", m("before", "fig", "after", "plum"), "port", m("old", 80, "new", 81),
		"all", m("old", m("pw", "fig", "port", 80), "new", m("pw", "pear", "port", 81)),
	))
	want := m(
		"/a-<hidden>", 1, "/a-<hidden> (2)", 2, "pw", m("before", Mask, "after", Mask), "port", m("old", 80, "new", 81),
		"all", m("old", m("pw", Mask, "port", 80), "new", m("pw", Mask, "port", 81)),
	)
	if !data.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestADiffHidesWhatASecretMayHaveReplaced(t *testing.T) {
	const head = "--- \n+++ \n@@ -1,4 +1,3 @@\n"
	got := setOf("plum").HideInDiff(head + " [db]\n-port=80\n-pw=fig\n-token date\n+port=81\n+pw=plum\n")
	if want := head + " [db]\n-port=80\n-pw=<hidden>\n-<hidden>\n+port=81\n+pw=<hidden>\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAHostCannotTestAGuessAtAnothersSecret(t *testing.T) {
	var run Set
	run.For("db1").Add("plum tart")
	web := run.For("web1")
	web.Add("pear tart", "not given")
	web.Derive("plum tart", "made of the guess")
	if got := web.SpelledOut(data.NewMap("guess", "plum tart", "made", "made of the guess", "own", "a pear tart")); !slices.Equal(got, []string{"pear tart"}) {
		t.Errorf("web1 is told of %q", got)
	}
	if got := run.Hide("plum tart, pear tart"); got != "<hidden>, <hidden>" {
		t.Errorf("the run shows %q", got)
	}
}

func TestAValueInsideItselfEndsTheWalk(t *testing.T) {
	loop := data.NewList("plum")
	loop.Append(loop)
	loop.Append(loop)
	if got := setOf("plum").SpelledOut(loop); len(got) != 1 {
		t.Errorf("found %q", got)
	}
}
