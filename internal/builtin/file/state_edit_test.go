package file

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

// editing is an example on one file.
func editing(name, before, after string, given ...any) example {
	e := example{name: name, before: tree{"f": before}, args: given}
	if after != before {
		e.after, e.keys = tree{"f": "644 " + after}, "diff"
	}
	return e
}

func refusing(before, fault string, given ...any) example {
	return example{name: fault, before: tree{"f": before}, args: given, fault: fault}
}

func TestReplace(t *testing.T) {
	check(t, "file.replace", []example{
		{name: "backup", before: tree{"f": "a\n"}, args: args{"pattern", "^a", "repl", "b"}, after: tree{"f": "644 b\n", "f.bak": "644 a\n"}},
		editing("groups", "Key  YES\n", "Key no\n", "pattern", `^(?P<k>key)\s+yes`, "repl", `\g<k> no`, "flags", []string{"ignorecase"}, "backup", false),
		editing("other encoding", "caf\xe9 noir a\n", "caf\xe9 noir é\n", "pattern", "a$", "repl", "é", "backup", false),
		editing("appended", "a", "a\nk=1\n", "pattern", "^z", "repl", "k=1", "append_if_not_found", true, "backup", false),
		editing("prepended", "a\n", "n\na\n", "pattern", "^z", "repl", "k", "not_found_content", "n", "prepend_if_not_found", true, "backup", false),
		editing("literal", "a\n", "\\d\n", "pattern", "a", "repl", `\d`, "backslash_literal", true, "backup", false),
		editing("utf-16", "\xff\xfea\x00", "\xff\xfe\xe9\x00", "pattern", "a", "repl", "é", "encoding", "utf-16", "backup", false),
		refusing("\xff\xfea\x00\x00\xd8", "not in utf-16", "pattern", "a", "repl", "b", "encoding", "utf-16"),
		refusing("\x00", "binary", "pattern", "a", "repl", "b"),
		{name: "missing", args: args{"pattern", "a", "repl", "b"}, fault: "does not exist"},
		{name: "may be missing", args: args{"pattern", "a", "repl", "b", "ignore_if_missing", true}},
	})
}

func TestEditWaitsForAnEarlierState(t *testing.T) {
	host := newHost(t, nil)
	for earlier, want := range map[string]state.Outcome{"f": state.Pending, "other": state.Failed} {
		host.Running.Pending = []state.Chunk{chunk("managed", host.Path(earlier))}
		if got := host.Predict("file.replace", "name", host.Path("f"), "pattern", "a", "repl", "b"); got.Outcome != want {
			t.Errorf("after a state for %s: got %+v", earlier, got)
		}
		if got := host.Predict("file.append", "name", host.Path("g"), "source", host.Path("f")); got.Outcome != want {
			t.Errorf("a source, after a state for %s: got %+v", earlier, got)
		}
	}
}

func TestADryRunForeseesACharacterThatTheEncodingLacks(t *testing.T) {
	host := newHost(t, tree{"f": "a\n"})
	if got := host.Predict("file.append", "name", host.Path("f"), "text", "€", "encoding", "latin-1"); got.Outcome != state.Failed || !strings.Contains(got.Comment, "U+20AC") {
		t.Errorf("got %+v", got)
	}
}

func TestLine(t *testing.T) {
	const text = "a\n  b\nc\n"
	atEnd := editing("at the end", text, text+"\nE", "mode", "insert", "location", "end", "content", "E")
	atEnd.again = true
	check(t, "file.line", []example{
		editing("replace", text, "a\n  B\nc\n", "mode", "replace", "match", "b", "content", "B"),
		editing("delete", "a\nb\na\n", "b\n", "mode", "delete", "content", "a"),
		editing("after", text, "a\n  b\n  N\nc\n", "mode", "ensure", "after", "b", "content", "N"),
		editing("before", text, "a\n  b\nN\nc\n", "mode", "insert", "before", "^c", "content", "N"),
		editing("between", text, "a\nN\nc\n", "mode", "ensure", "after", "^a", "before", "^c", "content", "N"),
		editing("crlf", "a\r\nb", "a\r\nb\r\nN", "mode", "ensure", "after", "b", "content", "N"),
		atEnd,
		refusing(text, "must match one line", "mode", "ensure", "after", "[ac]", "content", "N"),
		refusing(text, "nowhere", "mode", "insert", "after", "z", "content", "N"),
		{name: "created", args: args{"mode", "insert", "location", "start", "content", "x", "create", true, "file_mode", 600}, again: true, after: tree{"f": "600 x\n"}},
	})
}

func TestComments(t *testing.T) {
	check(t, "file.comment", []example{
		editing("added", "a 1\nab\n#a 2\n", "#a 1\nab\n#a 2\n", "regex", "^a ", "backup", false),
		editing("flags", "Swap\n", "//Swap\n", "regex", "(?i)^swap$", "char", "//", "backup", false),
		editing("may be missing", "b\n", "b\n", "regex", "^a", "ignore_missing", true),
		refusing("a\n", "char is empty", "regex", "^a", "char", ""),
		refusing("a\n", "invalid regular expression '(a'", "regex", "^(a"),
		refusing("b\n", "not found", "regex", "^a"),
		refusing("  a\n", "indentation", "regex", "^a"),
	})
	check(t, "file.uncomment", []example{
		editing("removed", "# a\n#b\n", " a\n#b\n", "regex", "^a", "backup", false),
		refusing("b\n", "not found", "regex", "^a"),
	})
}

func TestAdditions(t *testing.T) {
	check(t, "file.append", []example{
		editing("some", " a  b \nc", " a  b \nc\na\nrun\n", "text", []string{"a b\nc", "a", "run"}),
		editing("exact", "a b\n", "a b\na  (b\n", "text", "a  (b", "ignore_whitespace", false),
		editing("sources", "", "run\n1\n", "sources", []string{"salt://kit/run", "salt://kit/sub/deep/a.conf"}, "context", data.NewMap("x", 1)),
		{name: "new", args: args{"name", "@/a/f", "text", "x", "makedirs", true}, after: tree{"a": "755 /", "a/f": "644 x\n"}},
		refusing("", "is required"),
	})
	check(t, "file.prepend", []example{
		editing("some", "x\nh\n", "n\nx\nh\n", "text", []string{"h", "n"}),
		editing("header", "x\nh\n", "h\nx\nh\n", "text", "h", "header", true),
	})
}

func TestBlockReplace(t *testing.T) {
	with := func(more ...any) args {
		return append(args{"marker_start", "#S", "marker_end", "#E", "backup", false}, more...)
	}
	check(t, "file.blockreplace", []example{
		editing("replaced", "t\n #S x\nold\n  #E y\nb", "t\n #S x\nn\n#E y\nb", with("content", "n")...),
		editing("appended", "t\r\n", "t\r\n#S\r\nn\r\nm\r\n#E\r\n", with("content", "n\nm\n", "append_if_not_found", true)...),
		editing("inserted", "t\nu\n", "t\n#S\nrun\n#E\nu\n", with("source", "salt://kit/run", "insert_before_match", "^u")...),
		refusing("#S\nrest\n", "never closed", with("append_if_not_found", true)...),
		refusing("t\n", "were not found", with()...),
	})
}

func TestKeyValue(t *testing.T) {
	const text = "A=1\n#C=3\nA=4"
	check(t, "file.keyvalue", []example{
		editing("one line a key", text, "A=1\n#C=3\n", "key", "A", "value", 1),
		editing("every line", text, "A=9\n#C=3\nA=9\n", "key", "a", "value", 9, "count", -1, "key_ignore_case", true),
		editing("several", text, "A=1\nC=True\nA=4\nN=x\n", "key_values", data.NewMap("C", true, "N", "x"), "uncomment", "#", "append_if_not_found", true),
		editing("a tab", "K\tyes\nKey x\n", "K no\nKey x\n", "key", "K", "value", "no", "separator", " ", "append_if_not_found", true),
		editing("spaces", "K  = 1\n", "K=2\n", "key", "K", "value", 2, "append_if_not_found", true),
		editing("no spaces", "K=1\n", "K = 2\n", "key", "K", "value", 2, "separator", " = ", "append_if_not_found", true),
		editing("right however spaced", "K \t= 1\n", "K \t= 1\n", "key", "K", "value", 1, "append_if_not_found", true),
		editing("a longer key", "a:b: 1\n", "a:b: 1\na: 2\n", "key", "a", "value", 2, "separator", ": ", "append_if_not_found", true),
		editing("a key of two words", "", "Match User x\n", "key", "Match User", "value", "x", "separator", " ", "append_if_not_found", true),
		editing("any count", "", "K=1\n", "key", "K", "value", 1, "count", -1, "append_if_not_found", true),
		editing("fewer than the count", "", "K=1\n", "key", "K", "value", 1, "count", 3, "append_if_not_found", true),
		editing("count of none", "K=1\n", "", "key", "K", "value", 1, "count", 0, "append_if_not_found", true),
		{name: "created", args: args{"key", "a", "value", 1, "create_if_missing", true}, after: tree{"f": "644 a=1\n"}},
	})
}

func TestAccumulated(t *testing.T) {
	host := newHost(t, tree{"f": "#S\n#E\n"})
	host.Serve("list", "{{ accumulator.peers | join(',') }}\n")
	for _, c := range []struct{ name, user, text string }{{"peers", "block", "one"}, {"peers", "block", "one"}, {"others", "another", "no"}, {"peers", "block", "two"}} {
		running := state.Running{Chunk: chunk("accumulated", c.name, "require_in", data.NewList(data.NewMap("file", c.user)))}
		_, err := Accumulated{Name: c.name, Filename: host.Path("f"), Text: c.text}.Plan(state.WithRunning(t.Context(), running), host.Env)
		testkit.Check(t, err)
	}
	apply := func(function string, given ...any) {
		bound, _, err := state.Lookup(function).Bind(data.NewMap(append(given, "name", host.Path("f"))...))
		testkit.Check(t, err)
		plan, err := bound.Plan(state.WithRunning(t.Context(), state.Running{Chunk: chunk("", "block")}), host.Env)
		testkit.Check(t, err)
		plan.Apply(t.Context())
	}
	apply("file.blockreplace", "marker_start", "#S", "marker_end", "#E", "content", "zero")
	host.Want("f", "#S\nzero\none\ntwo\n#E\n")
	apply("file.managed", "source", "salt://list", "template", "jinja")
	host.Want("f", "one,two\n")

	host.Running.Chunk = chunk("accumulated", "orphan")
	host.Fails("require_in", "file.accumulated", "name", "orphan", "filename", "/f", "text", "x")
}

func TestPatch(t *testing.T) {
	testkit.NeedProgram(t, "patch")
	check(t, "file.patch", []example{
		{name: "applied", before: tree{"f": "a\nb\n"}, args: args{"source", "salt://patch"}, after: tree{"f": "644 a\nc\n"}},
		{name: "in a folder", before: tree{"f/f": "a\nb\n"}, args: args{"source", "salt://patch", "strip", 0}, after: tree{"f": "755 /", "f/f": "644 a\nc\n"}},
		refusing("q\n", "does not apply", "source", "salt://patch"),
	})
}
