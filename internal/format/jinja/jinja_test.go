package jinja

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
)

// Expressions and single templates are compared with Jinja2 in package render.

var files = map[string]string{
	"base":     "<{% block a %}A{% block inner %}i{% endblock %}{% endblock %}|{% block b %}B{{ v|d }}{% endblock b %}>",
	"middle":   "{% extends 'base' %}{% block a %}m{{ super() }}{% endblock %}",
	"abstract": "{% block a required %}{% endblock %}",
	"rows":     "{% for i in [1, 2] %}{% block plain %}{{ i|d('-') }}{% endblock %}{% block row scoped %}{{ i }}{% endblock %}{% endfor %}",
	"lib":      "{% from 'counter' import seen %}{% set a, _b = 1, 2 %}{% macro m() %}{{ v|d('no') }}{% endmacro %}text",
	"counter":  "{% set seen = [] %}",
	"row":      "{{ v|d('no') }}{% set v = 'own' %}",
	"outer":    "\n{% from 'broken' import m %}\n{{ m() }}",
	"broken":   "{% macro m() %}\n\n\n{{ 1 // 0 }}{% endmacro %}",
	"unparsed": "\n{% if %}",
	"itself":   "{% include 'itself' %}",
	"cycle":    "{% import 'cycle' as c %}",
	"heir":     "{% extends 'heir' %}",
}

func load(name, _ string) (Source, error) {
	text, ok := files[name]
	if !ok {
		return Source{}, fs.ErrNotExist
	}
	return Source{Name: name, Text: text}, nil
}

func render(ctx context.Context, e Engine, text string) (string, error) {
	e.Loader = load
	result, err := e.Render(ctx, Source{Name: "t", Text: text}, data.NewMap("pillar", data.NewMap("port", 80, "users", data.NewList("a"))))
	if err != nil {
		return "", err
	}
	return result.Text, nil
}

func TestRender(t *testing.T) {
	lines := Engine{Syntax: Syntax{LineStatement: "%", LineComment: "##"}}
	angles := Engine{Syntax: Syntax{BlockStart: "<%", BlockEnd: "%>", VariableStart: "<%=", VariableEnd: "%>", Newline: "\r\n"}}
	for _, c := range []struct {
		engine     Engine
		text, want string
	}{
		{text: "x{% extends 'middle' %}dropped{{ nope }}{% set v = 1 %}{% block inner %}{{ super() }}j{% endblock %}", want: "x<mAij|B1>"},
		{text: "{% extends 'middle' %}{% block a %}{{ super.super() }}{{ self.b() }}{% endblock %}", want: "<AiB|B>"},
		{text: "{% if true %}{% extends 'abstract' %}{% endif %}{% block a %}ok{% endblock %}", want: "ok"},
		{text: "{% extends 'rows' %}{% block row %}({{ i }}){% endblock %}", want: "-(1)-(2)"},
		{text: "{% import 'lib' as l %}{{ l }} {{ l.a }} {{ l._b is defined }} {{ l.seen is defined }}", want: "text 1 False False"},
		{text: "{% set v = 1 %}{% from 'lib' import m with context %}{% from 'lib' import m as n %}{% set v = 2 %}{{ m() }}{{ n() }}", want: "1no"},
		{text: "{% import 'counter' as a %}{% import 'counter' as b %}{% import 'counter' as c with context %}{% do a.seen.append(1) %}{{ b.seen }}{{ c.seen }}", want: "[1][]"},
		{text: "{% for v in [1] %}{% include 'row' %}{{ v }}{% include 'row' without context %}{% endfor %}", want: "11no"},
		{text: "{% include ['absent', nope, 'row'] %}{% include 'absent' ignore missing %}", want: "no"},
		{text: "{% set l = [1] %}{% for i in l %}{% if i < 3 %}{% do l.append(i + 1) %}{% endif %}{{ i }}{% endfor %}", want: "123"},
		{text: "{% set g = [1, 2]|select %}{{ g|list }}{{ g|list }}{{ 'true' if []|select }}", want: "[1, 2][]true"},
		{text: "{% set l = [] %}{% do l.append(l) %}{{ l }}", want: "[[...]]"},
		{text: "{% set l = [3, 1, 2] %}{% do l.sort(reverse=true) %}{% do l.insert(-1, 9) %}{% do l.remove(3) %}{{ l.pop(0) }}{{ l }}", want: "2[9, 1]"},
		{text: "{% set d = {'a': 1, 'b': 2} %}{{ d.popitem() }}{{ d.setdefault('a', 5) }}{{ d.keys() - ['b'] }}{{ d.clear() }}{{ d }}", want: "('b', 2)1{'a'}None{}"},
		{text: "{% set c, j = cycler(1, 2), joiner('-') %}{% for _ in 'abc' %}{{ j() }}{{ c.next() }}{% endfor %}{{ c.current }}", want: "1-2-12"},
		{text: "{% if false %}{{ 1|nope }}{% endif %}{{ 1|nope if false }}", want: ""},
		{text: "{{ {'a': '<', 'b': none}|xmlattr }} {{ {'b': '<', 'a': 1}|tojson }}", want: ` a="&lt;" {"a": 1, "b": "\u003c"}`},
		{text: "{{ ['b', 'A', 'a']|unique|list }}{{ ['b', 'C']|max }}{{ lipsum(1, false, 3, 4)|wordcount }}", want: "['b', 'A']C3"},
		{text: "a\r\nb\r\n", want: "a\nb"},
		{Engine{AllowUndefined: true}, "[{{ nope }}{{ nope|length }}{{ nope or 1 }}{% for x in pillar.nope %}x{% endfor %}]", "[01]"},
		{lines, "  % for i in [1,\n 2]:\n{{ i }} % 2 ## note\n% endfor\nend", "1 % 2\n2 % 2\nend"},
		{angles, "<% if 1 %><%= 2 %>\n{{ x }}<% endif %>", "2\r\n{{ x }}"},
	} {
		if got, err := render(t.Context(), c.engine, c.text); err != nil || got != c.want {
			t.Errorf("%s\n got %q, %v\nwant %q", c.text, got, err, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"\n{{ pilar }}":                          `t:2: "pilar" is not defined (did you mean "pillar"?)`,
		"{% set m = {\n'a': pillar.prot + 1} %}": `t:2: pillar has no key "prot" (did you mean "port"?)`,
		"{{ pillar.users.apend(1) }}":            `t:1: pillar.users, which is a list, has no attribute "apend" (did you mean "append"?)`,
		"{{ pillar['users'][3] }}":               `t:1: pillar['users'], which is a list, has no item 3`,
		"{{ pillar[nope] }}":                     `t:1: "nope" is not defined`,
		"{{ {'a': nope} }}":                      `t:1: "nope" is not defined`,
		"\n\n{{ 1|lengthh }}":                    `t:3: there is no filter "lengthh" (did you mean "length"?)`,
		"{{ 1 is defind }}":                      `t:1: there is no test "defind" (did you mean "defined"?)`,
		"{{ 'a'|indent(widht=1) }}":              `t:1: indent: unknown argument "widht" (did you mean "width"?)`,
		"{{ 'a' + 1 }}":                          `t:1: cannot apply "+" to text and an integer: "~" joins anything as text`,
		"{{ [1]|select|length }}":                `t:1: length: a generator (add |list) has no length`,
		"{% inclde 'x' %}":                       `t:1: there is no tag "inclde" (did you mean "include"?)`,
		"{% for x in y %}\n\n":                   `t:1: this "for" has no "endfor"`,
		"{% if x %}\n{% endfor %}":               `t:2: unexpected "endfor": the "if" on line 1 needs its "endif" first`,
		"{% set m = {'a': [\n1} %}":              `t:2: unexpected "}": the "[" on line 1 is still open`,
		"{{ [1 2] }}":                            `t:1: expected "," or "]", but found "2"`,
		"\n${#list[@]}":                          `t:2: this comment has no closing #}`,
		"{{ 0644 }}":                             `t:1: 0644 is not a number: put it in quotes if it is meant as text`,
		"{% break %}":                            `t:1: "break" is not inside a loop`,
		"{% set pillar.x = 1 %}":                 `t:1: cannot set pillar.x: pillar is a map, not a namespace()`,
		"{% extends 'abstract' %}":               "abstract:1: the block \"a\" is required, but no template fills it\n  extended from t:1",
		"{% from 'lib' import mm %}\n{{ mm }}":   `t:2: lib does not export "mm" (did you mean "m"?)`,
		"\n{% import 'unparsed' as u %}":         "unparsed:2: expected a value, but found \"%}\"\n  imported from t:2",
		"{% include 'outer' %}":                  "broken:4: division by zero\n  called from outer:3\n  included from t:1",

		"{% macro m(a) %}\n{{ a }}{% endmacro %}\n{{ m() }}": "t:2: the macro \"m\" was called without its argument \"a\"\n  called from t:3",
	} {
		_, err := render(t.Context(), Engine{}, text)
		if diff := cmp.Diff(want, fmt.Sprint(err)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}

func TestLimits(t *testing.T) {
	repeated := func(start, step string) string {
		return "{% set n = namespace(v=" + start + ", w=" + start + ") %}{% for _ in range(1000) %}" + step + "{% endfor %}"
	}
	for text, want := range map[string]string{
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":         "nest more than 400",
		"{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}": "nest more than 400",
		"{% block a %}{{ self.a() }}{% endblock %}":               "nest more than 400",
		"{% include 'itself' %}":                                  "nest more than 400",
		"{% include 'cycle' %}":                                   "nest more than 400",
		"{% extends 'heir' %}":                                    "nest more than 400",
		"{{ " + strings.Repeat("(", 2000):                         "no closing",
		"{{ 1" + strings.Repeat("+1", 2000) + " }}":               "nest more than 1000",
		"{{ " + strings.Repeat("not ", 2000) + "1 }}":             "nest more than 1000",
		strings.Repeat("{% if 1 %}", 2000):                        "nest more than 1000",
		"{{ range(10**9) }}":                                      "limit of 100000",
		"{{ 'ab' * 10**18 }}":                                     "limit of 64 MiB",
		"{{ [1] * 10**30 }}":                                      "limit of 2000000 items",
		"{{ 9 ** (9 ** 99) }}":                                    "limit of 16384 bits",
		"{{ '%999999999999s' % 1 }}":                              "limit of 64 MiB",
		"{{ 'a'.center(10**12) }}":                                "limit of 64 MiB",
		"{{ ('a' * 10**5)|replace('a', 'b' * 10**5) }}":           "limit of 64 MiB",
		"{{ range(10**5)|join('x' * 10**5) }}":                    "limit of 64 MiB",
		"{{ []|slice(10**9) }}":                                   "limit of 2000000 items",
		repeated("'a'", "{% set n.v = n.v ~ n.v %}"):              "limit of 64 MiB",
		repeated("3", "{% set n.v = n.v * n.v %}"):                "limit of 16384 bits",
		repeated("[1]", "{% do n.v.extend(n.v) %}"):               "limit of 2000000 items",
		repeated("1", "{% set n.v = [n.v] %}") + "{{ n.v }}":      "nests more than 500",

		"{% set l = [] %}{% do l.append(l) %}{{ l|tojson }}":                                            "contains itself",
		repeated("1", "{% set n.v, n.w = [n.v], [n.w] %}") + "{{ n.v == n.w }}":                         "nests more than 500",
		"{% set t = (1,) * 10**6 %}{% for _ in t %}{% for _ in t %}{% break %}{% endfor %}{% endfor %}": "more than 20000000 steps",
	} {
		if _, err := render(t.Context(), Engine{}, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %.200v, want %q", text, err, want)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	e := Engine{Library: NewLibrary()}
	e.Library.Globals["cancel"] = func(*Call) Value {
		cancel()
		return nil
	}
	_, err := render(ctx, e, "{% do cancel() %}{% for _ in range(10000) %}{% endfor %}")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRendersShareNoValues(t *testing.T) {
	const text = "{% macro m(l=[]) %}{% do l.append(1) %}{{ l }}{% endmacro %}{% from 'counter' import seen %}{{ m() }}{{ m(seen) }}{{ m() }}"
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() {
			if got, err := render(t.Context(), Engine{}, text); got != "[1][1][1]" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
}

func FuzzRender(f *testing.F) {
	for _, text := range files {
		f.Add(text)
	}
	for _, text := range []string{
		"{{ '%-5.2f %(a)s'|format(1.5) }}{{ '{0[1]!r:*^+#08,.2f}'.format([1, 2]) }}", "{%- raw -%} x {%+ endraw +%}{#- c -#}",
		"{% for a, (b, c) in [(1, 'xy')] if a recursive %}{{ loop.nextitem|d }}{% else %}{% endfor %}",
		"{% macro m(a=1) %}{{ caller(*varargs, **kwargs) }}{% endmacro %}{% call(x) m(1, 2) %}{{ x }}{% endcall %}",
		`{{ 'a b-c\x41\u00e9'[1:-1:2].rsplit(none, 1)|map('wordwrap', 2)|batch(2, 0)|list|pprint }}`, "{{ -7 // 2.0 ** 0x1f % 1e3 is in range(5)[::-1] }}",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		e := Engine{Syntax: Syntax{TrimBlocks: len(text)&1 == 0, LstripBlocks: len(text)&2 == 0, DataTags: true}, AllowUndefined: len(text)&4 == 0}
		if len(text)&8 == 0 {
			e.Syntax.LineStatement, e.Syntax.LineComment = "%", "##"
		}
		if _, err := render(ctx, e, text); err != nil && strings.Contains(err.Error(), "a bug in xssh") {
			t.Fatal(err)
		}
	})
}

func BenchmarkRender(b *testing.B) {
	const text = `{% for name, user in users.items() if user.get('enabled', true) %}
user-{{ name }}:
  user.present:
    - name: {{ name|lower }}
    - uid: {{ user.uid + 1000 }}
    - home: {{ '/home/%s' % name }}
    - groups: {{ user.groups|sort|join(', ') }}
    - shell: {{ user.shell|default('/bin/sh') }}
{% endfor %}`
	users := new(data.Map)
	for i := range 50 {
		users.Set(fmt.Sprint("User", i), data.NewMap("uid", i, "groups", []string{"wheel", "adm"}))
	}
	for b.Loop() {
		if _, err := new(Engine).Render(b.Context(), Source{Text: text}, data.NewMap("users", users)); err != nil {
			b.Fatal(err)
		}
	}
}
