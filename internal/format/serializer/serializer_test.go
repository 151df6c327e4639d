package serializer

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func text(result data.Value, err error) string {
	if err != nil {
		return err.Error()
	}
	return data.Str(result)
}

func TestDump(t *testing.T) {
	m, l := data.NewMap, data.NewList
	ordered := m("b", l(1), "a", "é")
	ordered.Ordered = true
	for _, c := range []struct {
		format         string
		options, value *data.Map
		want           string
	}{
		{"json", nil, ordered, "{\n  \"a\": \"é\",\n  \"b\": [\n    1\n  ]\n}"},
		{"yaml", nil, ordered, "a: \"\\xE9\"\nb:\n- 1"},
		{"yaml", m("sort_keys", false, "default_flow_style", true, "allow_unicode", true), ordered, "{b: [1], a: é}"},
		{"toml", nil, m("t", m("x", 1.0), "a", l(1), "none", nil), "a = [1]\n\n[t]\nx = 1.0"},
		{"toml", nil, m("a", l(1, nil)), "TOML cannot hold a null in a list"},
		{"toml", nil, m("t", m("a", uint64(1<<63))), "TOML cannot hold an integer of more than 64 bits"},
		{"configparser", nil, m("a", m("X", "1\n2", "b", true), "DEFAULT", m("d", 1)), "[DEFAULT]\nd = 1\n\n[a]\nx = 1\n\t2\nb = True\n\n"},
		{"configparser", nil, m("a", m(), "DEFAULT", m()), "[a]\n\n"},
		{"configparser", nil, m("a", m("x", nil)), "the option x of the section a is null, which needs allow_no_value"},
		{"configparser", m("allow_no_value", true, "delimiters", ":", "default_section", "all"), m("a", m("x", nil), "all", m("y", 1)), "[all]\ny : 1\n\n[a]\nx\n\n"},
		{"configparser", nil, m("a", 1), "the section a is not a map"},
		{"keyvalue", m("quoting", true), m("a", "x y", "b", ""), "a='x y'\nb=''"},
	} {
		format, err := New(c.format, c.options, false)
		if err != nil {
			t.Fatal(err)
		}
		if got := text(format.Dump(c.value)); got != c.want {
			t.Errorf("%s of %s: got %q, want %q", c.format, c.value, got, c.want)
		}
	}
	if !ordered.Ordered {
		t.Error("Dump changed its input")
	}
}

func TestLoad(t *testing.T) {
	for _, c := range []struct {
		format     string
		options    *data.Map
		text, want string
	}{
		{"yaml", nil, "a: 0644\nb: yes", "{'a': 420, 'b': True}"},
		{"toml", nil, "a = [1]\n[t]\nx = 1.0", "{'a': [1], 't': {'x': 1.0}}"},
		{"configparser", nil, "[a] ; note\nX: 1\n\n# comment\n  2\n\n\n[b]\n", `{'a': {'x': '1\n\n2'}, 'b': {}}`},
		{"configparser", nil, "[a]\nx = 1\nX = 2", "f:3: the option x is in its section twice"},
		{"configparser", nil, "[a]\n[a]", "f:2: the section a is there twice"},
		{"configparser", nil, "x = 1", "f:1: this is neither a section nor an option in one"},
		{"configparser", data.NewMap("comment_prefixes", "!#"), "[a]\n!include x\n#y=1\n;z=2", "{'a': {';z': '2'}}"},
		{"configparser", data.NewMap("inline_comment_prefixes", []string{"//"}), "[a]\nx = http://h // note", "{'a': {'x': 'http://h'}}"},
		{"configparser", data.NewMap("allow_no_value", true, "delimiters", []string{"=>"}), "[a]\nx => 1=2\nBare", "{'a': {'x': '1=2', 'bare': None}}"},
		{"configparser", data.NewMap("strict", false, "interpolation", nil), "[a]\nx=1\ny=%\n[a]\nx=2", "{'a': {'x': '2', 'y': '%'}}"},
		{"configparser", data.NewMap("empty_lines_in_values", false), "[a]\nx=1\n\n  y=2", "{'a': {'x': '1', 'y': '2'}}"},
		{"keyvalue", data.NewMap("quoting", false), "a=\"x\"\r\nb=c=d\n", "{'a': 'x', 'b': 'c=d'}"},
		{"keyvalue", nil, "a=1\nb", `f:2: the line has no "="`},
	} {
		format, err := New(c.format, c.options, false)
		if err != nil {
			t.Fatal(err)
		}
		if got := text(format.Load("f", c.text)); got != c.want {
			t.Errorf("%s of %q: got %s, want %s", c.format, c.text, got, c.want)
		}
	}
}

func TestWhatIsUnknownIsRefused(t *testing.T) {
	if _, err := New("plist", nil, false); err == nil {
		t.Error("an unknown format was accepted")
	}
	if _, err := New("json", data.NewMap("skipkeys", true), false); err == nil {
		t.Error("an unknown option was accepted")
	}
}
