package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/test/oracle"
)

func printed(t *testing.T, options Options, results ...result) string {
	t.Helper()
	var b strings.Builder
	p, err := New(&b, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range results {
		err = errors.Join(err, p.Host(r.id, r.value, r.failed))
	}
	if err = errors.Join(err, p.Close()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// ran returns the result of one command, whose pid, times and run number follow from n.
func ran(n int, ok bool, stdout string) *data.Map {
	return data.NewMap("cmd_|-restart_|-systemctl restart app_|-run", data.NewMap(
		"result", ok, "comment", "Command ran", "__run_num__", n, "start_time", fmt.Sprint("10:00:0", n), "duration", float64(n),
		"changes", data.NewMap("pid", 100+n, "retcode", 0, "stdout", stdout)))
}

func TestFormats(t *testing.T) {
	fleet := []result{
		{"web10", ran(1, true, "up"), false}, {"web2", ran(2, true, "up"), false}, {"web3", ran(3, false, "down"), true},
		{"db1", data.NewList("top.sls:3: no such SLS\n  app", "another fault"), true}, {"gone", "connection refused", true},
	}
	for _, format := range []string{"highstate", "json", "yaml", "txt", "jsonl", "grouped"} {
		oracle.Golden(t, format+".golden", printed(t, Options{Format: format, Static: true}, fleet...))
	}
	status := func(name string, pending ...any) *data.Map { return data.NewMap("status", name, "pending", pending) }
	oracle.Golden(t, "table.golden", printed(t, Options{Format: "table", Drift: true},
		result{"web2", status("drifted", "motd", "nginx"), false}, result{"web1", status("in_sync"), false},
		result{"数据库", status("drifted", "a", "b", "c", "d", "e", "f", "g", "h"), false},
		result{"gone", data.NewMap("status", "unreachable", "errors", []string{"connection refused"}), true},
		result{"odd", data.NewList("no top file"), true}))
}

func TestResultsStreamUnlessStatic(t *testing.T) {
	for static, want := range map[bool]string{false: "a:\n    True\n", true: ""} {
		var b strings.Builder
		p, _ := New(&b, Options{Static: static})
		if err := errors.Join(p.State("a", "tag", nil), p.Host("a", true, false)); err != nil || b.String() != want {
			t.Errorf("static %t: %q before Close, %v", static, b.String(), err)
		}
	}
}

func TestNestedKeepsTheOrderOfAnSLS(t *testing.T) {
	fromSLS := data.NewMap("z", 1, "a", data.NewMap("y", 2, "b", 3))
	fromSLS.Ordered = true
	if diff := cmp.Diff("z: 1 a: ---------- b: 3 y: 2", strings.Join(strings.Fields(Nested(fromSLS)), " ")); diff != "" {
		t.Error(diff)
	}
}

func TestStateEvents(t *testing.T) {
	var b strings.Builder
	p, _ := New(&b, Options{Format: "jsonl"})
	err := errors.Join(p.State("a", "t", nil), p.State("a", "t", data.NewMap("result", true)))
	want := `{"event": "state_start", "host": "a", "tag": "t"}
{"event": "state", "host": "a", "tag": "t", "return": {"result": true}}
`
	if diff := cmp.Diff(want, b.String()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestUnknownOptionsAreRefused(t *testing.T) {
	for _, options := range []Options{{Format: "xml"}, {StateOutput: "short"}, {TerseFormat: "{7}"}} {
		if _, err := New(io.Discard, options); err == nil {
			t.Errorf("%+v is accepted", options)
		}
	}
}

func TestGroupedKeepsRealDifferencesApart(t *testing.T) {
	got := printed(t, Options{Format: "grouped"},
		result{"a", data.NewMap("pid", 1, "duration", 1), false}, result{"b", data.NewMap("pid", 2, "duration", 1), false},
		result{"c", data.NewMap("pid", 1, "duration", 2), false}, result{"d", "1", false}, result{"e", 1, false}, result{"f", 1, true})
	if strings.Contains(got, "hosts") {
		t.Errorf("different results were grouped:\n%s", got)
	}
}

const hostile = "a\x1b[2J\x07\r\x00\x7f\u009b\u202e\u2028\nforged:\n"

func TestControlCharactersNeverGetThrough(t *testing.T) {
	text := hostile + "\xff\x9b"
	odd := data.NewMap(text, data.NewList(text, hostile, "\u202e", data.Bytes(text), math.NaN()))
	state := data.NewMap("result", text, "comment", text, "changes", odd, "warnings", text, "start_time", text, "duration", text)
	results := []result{
		{"a" + hostile, odd, false}, {"b", data.NewMap(strings.Repeat(text+"_|-", 3)+text, state), true},
		{"c", data.NewList(text), true}, {"d", data.NewMap("status", "drifted", "pending", []string{text}, text, text), false},
	}
	for _, format := range Formats() {
		for _, mode := range []string{"full", "terse"} {
			got := printed(t, Options{Format: format, StateOutput: mode, Static: true}, results...)
			if !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\x07\r\x00\x7f\u009b\u202e\u2028") || strings.Contains(got, "\nforged") {
				t.Errorf("%s, %s: %q", format, mode, got)
			}
			if format == "json" && !json.Valid([]byte(got)) {
				t.Errorf("not JSON: %s", got)
			}
		}
	}
}

func TestMachineFormatsEscapeWithoutAltering(t *testing.T) {
	for _, format := range []string{"json", "yaml"} {
		for _, text := range []string{hostile, "\u202e", "é"} {
			value, err := yamlio.Load("", printed(t, Options{Format: format}, result{"a", text, false}), yamlio.Plain)
			if err != nil || !data.Equal(value, data.NewMap("a", text)) {
				t.Errorf("%s: %q came back as %v, %v", format, text, value, err)
			}
		}
	}
}

func TestNames(t *testing.T) {
	ids := []string{"db", "web98", "web100", "web99", "web102", "a1", "a2"}
	if diff := cmp.Diff([]string{"a1", "a2", "db", "web98", "web99", "web100", "web102"}, Names(ids)); diff != "" {
		t.Error(diff)
	}
	for i := 1; i <= 20; i++ {
		ids = append(ids, fmt.Sprintf("app%02d.dc1", i))
	}
	if diff := cmp.Diff([]string{"a1", "a2", "app[01-20].dc1", "db", "web[98-100]", "web102"}, Names(ids)); diff != "" {
		t.Error(diff)
	}
}
