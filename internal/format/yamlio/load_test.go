package yamlio

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

func TestLoad(t *testing.T) {
	for _, c := range []struct {
		dialect    Dialect
		text, want string
	}{
		{Salt, "", "None"},
		{Salt, "# nothing\n", "None"},
		{Salt, "[0644, -0644, 0800, 0o644, 12:30, 80:8080, 1e3, 2024-01-02, y, ON]", "[644, -420, '0800', '0o644', 750, '80:8080', '1e3', '2024-01-02', 'y', True]"},
		{Plain, "[0644, {a: 1, a: 2}]", "[420, {'a': 2}]"},
		{Salt, "a: &a {z: 1, y: 2}\nb: &b {q: 3}\nc: {m: 0, <<: [*a, *b], z: 9}", "{'a': {'z': 1, 'y': 2}, 'b': {'q': 3}, 'c': {'q': 3, 'y': 2, 'm': 0, 'z': 9}}"},
		{Salt, "{<<: [{a: 1}, {a: 2}], <<: {b: 3}}", "{'a': 1, 'b': 3}"},
		{Salt, "? k\n: [a?b, \"\\/\\\\/\", '\\/', \"\\U0010fffd\"]", `{'k': ['a?b', '/\\/', '\\/', '\U0010fffd']}`},
		{Salt, "\ufeffa: 1\r\n\ufeffb: |\r\n  x\r\n", `{'a': 1, 'b': 'x\n'}`},
		{Salt, "\xfe\xff\x00a\x00:\x00 \x001", "{'a': 1}"},
		{Salt, "[!!set {a}, !!pairs [a: 1]]", "[['a'], [('a', 1)]]"},
		{Yamlex, "a: !aggregate 1\na: !aggregate [1, 2]\n!aggregate a: 3\nb: 1\nb: 2", "{'a': [1, 2, 3], 'b': 2}"},
		{Yamlex, "a: !aggregate {x: 1}\na: !aggregate {y: 2}\nb: !aggregate 1\n!reset b: !aggregate 2", "{'a': {'x': 1, 'y': 2}, 'b': [2]}"},
	} {
		value, err := Load("f", c.text, c.dialect)
		if diff := cmp.Diff(c.want, data.Repr(value)); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", c.text, err, diff)
		}
	}
}

func bomb(levels int, leaf string) string {
	text := "a0: &a0 " + leaf + "\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return text
}

func TestLoadNamesTheFault(t *testing.T) {
	deep := func(inside string) string { return strings.Repeat("[", 300) + inside + strings.Repeat("]", 300) }
	for _, c := range []struct {
		text     string
		line     int
		mentions string
	}{
		{"yes: 1\nb: 2\non: 3\n", 3, "conflicting ID 'True': the key is already on line 1"},
		{"a:\n  b: 1\n  c: 2\n d: 3\ne: 4\n", 4, "indentation"},
		{"a:\n\tb: 1\n", 2, "tabs"},
		{"a: [x?y]\nb: note: done\nc: 1\n", 2, "quote"},
		{"a: 1\nb: 'open\nc: 1\nd: 1\n", 2, "not closed"},
		{"a: 1\nb: @daily\n", 2, "quote"},
		{"a: 1\nb: *nowhere\nc: 1\n", 2, "nowhere"},
		{"a: 1\nb: caf\xe9\nc: 1\n", 2, "save the file as UTF-8"},
		{"a: 1\n---\nb: 1\n", 2, "second document"},
		{"a: 1\nb: !vault x\n", 2, "!vault"},
		{"a: !aggregate 1\n", 1, "!aggregate"},
		{"a: 1\nb: {{ name }}\n", 2, "not rendered"},
		{"a: [x?y]\nb: ? c\n", 2, "not allowed"},
		{"a: =\n", 1, "quote"},
		{"a: !!int x\n", 1, "not a valid int"},
		{"a: {<<: 1}\n", 1, "not an integer"},
		{"a: &x 1\nb: &x 2\n", 2, "already defined on line 1"},
		{"a: &x\n  b: *x\n", 2, "inside"},
		{"a: &x\n  <<: *x\n", 2, "inside"},
		{bomb(30, "x"), 8, "limit of 1000000 values"},
		{bomb(5, strings.Repeat("x", 20000)), 5, "64 MiB"},
		{deep(deep("")), 1, "500 levels"},
		{"a: &a " + deep("") + "\nb: " + deep("*a"), 2, "500 levels"},
	} {
		value, err := Load("f.sls", c.text, Salt)
		fault, ok := errors.AsType[*diag.Error](err)
		if !ok || value != nil || fault.Pos != (diag.Pos{File: "f.sls", Line: c.line}) || !strings.Contains(err.Error(), c.mentions) {
			t.Errorf("%.60q: got %v, want line %d and %q", c.text, err, c.line, c.mentions)
		}
	}
}

func TestOrderAndLinesAreKept(t *testing.T) {
	value, err := Load("f", "z: 1\n\na: 2\n", Salt)
	if err != nil {
		t.Fatal(err)
	}
	ordered, _ := Dump(value, Style{})
	Unorder(value)
	sorted, _ := Dump(value, Style{})
	if diff := cmp.Diff([]any{3, "z: 1\na: 2\n", "a: 2\nz: 1\n"}, []any{value.(*data.Map).Line("a"), ordered, sorted}); diff != "" {
		t.Error(diff)
	}
}

func TestDumpOfWhatPythonTextCannotHold(t *testing.T) {
	loop := data.NewList("\xff", data.NewMap(data.Tuple{int64(1)}, 2))
	loop.Append(loop)
	got, err := Dump(loop, Style{})
	if diff := cmp.Diff("&id001\n- !!binary |\n  /w==\n- ? - 1\n  : 2\n- *id001\n", got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if text, err := Dump(data.NewList(struct{}{}), Style{}); err == nil {
		t.Errorf("a foreign value was written as %q", text)
	}
}

// FuzzLoad checks that whatever loads is written so that it loads the same again.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{"a: &a {b: [1, 'x y', ~]}\nc:\n  <<: *a\n  d: |\n    e\n", "[a?b, \"\\/\\L\", !!binary YQ==, 1:2.5]", "? a\n: - b\n", "a: !aggregate 1\n!reset a: 2"} {
		f.Add(seed, uint8(len(seed)))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		ParseArg(text)
		value, err := Load("f", text, Dialect(choice%3))
		if err != nil || strings.Contains(text, "pairs") || strings.Contains(text, "omap") { // tuples come back as lists
			return
		}
		dumped, err := Dump(value, Style{Flow: Flow(choice / 3 % 3), Width: 10, AllowUnicode: choice > 127, KeepOrder: true})
		if err != nil {
			t.Fatal(err)
		}
		if again, err := Load("f", dumped, Plain); err != nil || data.Repr(again) != data.Repr(value) {
			t.Fatalf("%v was written as %q, which loads as %v, %v", value, dumped, again, err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "/etc/app/%d.conf:\n  file.managed:\n    - source: salt://app/conf\n    - mode: 0644\n    - makedirs: true\n", i)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := Load("f", text.String(), Salt); err != nil {
			b.Fatal(err)
		}
	}
}
