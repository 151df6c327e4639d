package jsonio

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
)

func TestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff{\"b\": 1,\r\n \"a\": 2}": "{'b': 1, 'a': 2}",
		`"\ud83d\ude00 \ud83d."`:         "'😀 \ufffd.'",
		"":                               "f:1: invalid JSON: expected a value, but the text ends",
		"{\"a\": 1,\n}":                  "f:2: invalid JSON: expected a key in double quotes, found '}'",
		"[1]\n\n[2]":                     "f:3: invalid JSON: expected the end of the text, found '['",
		strings.Repeat("[", 1e6):         "f:1: invalid JSON: nested deeper than the limit of 500 levels",
		strings.Repeat("9", 1e6):         "f:1: invalid JSON: an integer has more than 4300 digits",
	} {
		value, err := Load("f", text)
		got := data.Repr(value)
		if err != nil {
			got = err.Error()
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestDump(t *testing.T) {
	loop := data.NewList()
	loop.Append(loop)
	odd := data.NewMap(data.Tuple{"k"}, data.Bytes("a\xff"), "n", math.NaN(), "c", "\x1b\x7f\u009b\u202eé")
	for _, c := range []struct {
		value data.Value
		style Style
		want  string
	}{
		{data.NewMap(10, 1, 9, 2, true, 3), Style{SortKeys: true, ItemSeparator: ",", KeySeparator: ":"}, `{"true":3,"9":2,"10":1}`},
		{data.NewMap(1, 1, "a", 2), Style{SortKeys: true}, "keys of different types cannot be sorted"},
		{odd, Style{}, "a list cannot be a key in JSON"},
		{odd, Style{Safe: true}, `{"('k',)": "a\\xff", "n": "NaN", "c": "\u001b\u007f\u009b\u202eé"}`},
		{data.Bytes("a"), Style{}, "binary data cannot be written as JSON"},
		{loop, Style{}, "the value contains itself, or is nested deeper than the limit of 500 levels"},
	} {
		got, err := Dump(c.value, c.style)
		if err != nil {
			got = err.Error()
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(`{"a": [1, -0.5e+3, null, "\u00e9\ud83d\ude00\n"], "b": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := Load("f", text)
		if err != nil && json.Valid([]byte(text)) && !strings.Contains(err.Error(), "limit") && !strings.Contains(err.Error(), "digits") {
			t.Fatalf("valid JSON is refused: %v", err)
		}
		if safe, _ := Dump(data.NewList(text, value), Style{Safe: true}); !json.Valid([]byte(safe)) || !utf8.ValidString(safe) {
			t.Fatalf("the safe style wrote %q", safe)
		}
		dumped, _ := Dump(value, Style{})
		if again, err := Load("f", dumped); err != nil || data.Repr(again) != data.Repr(value) {
			t.Fatalf("%v was written as %q, which loads as %v, %v", value, dumped, again, err)
		}
	})
}
