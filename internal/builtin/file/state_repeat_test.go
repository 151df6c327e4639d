package file

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

func mapOf(given args) *data.Map { return data.NewMap(given...) }

func TestSeveralLinesAreAddedOnce(t *testing.T) {
	const text = "a\nz\n"
	check(t, "file.line", []example{
		editing("after", text, "a\nx\ny\nz\n", "mode", "ensure", "after", "^a", "content", "x\ny"),
		editing("before", text, "a\nx\ny\nz\n", "mode", "ensure", "before", "^z", "content", "x\ny\n"),
		editing("between", text, "a\nx\ny\nz\n", "mode", "ensure", "after", "^a", "before", "^z", "content", "x\ny"),
		editing("inserted between", text, "a\nx\ny\nz\n", "mode", "insert", "after", "^a", "before", "^z", "content", "x\ny"),
		editing("indented", "  a\nz\n", "  a\n  x\ny\nz\n", "mode", "insert", "after", "a", "content", "x\ny"),
		editing("replaced", text, "a=1\nb=2\nz\n", "mode", "replace", "match", "^a", "content", "a=1\nb=2"),
		editing("like its anchor", text, "a\nab\nz\n", "mode", "ensure", "after", "^a", "content", "ab"),
		editing("every match", "a1\nz\na2\n", "z\n", "mode", "delete", "match", "^a"),
	})
	check(t, "file.append", []example{
		editing("crlf", text, text+"(x\ny\n", "text", "(x\r\ny", "ignore_whitespace", false),
		editing("other line ends", text, text+"x\ny\n", "text", "x\u2028y"),
	})
	check(t, "file.prepend", []example{editing("other line ends", text, "x\ny\n"+text, "text", "x\u2028y")})
	block := args{"append_if_not_found", true, "backup", false, "marker_end", "#E"}
	check(t, "file.blockreplace", []example{
		editing("ended marker", text, text+"#S\nx\n#E\n", append(args{"marker_start", "#S\n", "content", "x"}, block...)...),
		refusing(text, "holds the marker", append(args{"marker_start", "#S", "content", "x\n#E\ny"}, block...)...),
		refusing(text, "not the text of one line", append(args{"marker_start", "#S\n#T"}, block...)...),
	})
	check(t, "file.keyvalue", []example{refusing(text, "several lines", "key", "k", "value", "x\ny", "append_if_not_found", true)})

	testkit.NeedProgram(t, "patch")
	host := newHost(t, tree{"f": "1\n2\n3\n4\n"})
	host.Serve("adds", "--- f\n+++ f\n@@ -1,4 +1,6 @@\n 1\n 2\n+x\n+y\n 3\n 4\n")
	host.Converge("file.patch", "name", host.Path("f"), "source", "salt://adds")
	host.Want("f", "1\n2\nx\ny\n3\n4\n")
}

func TestOnlyAnEndlessEditIsWarnedOf(t *testing.T) {
	for _, c := range []struct {
		function string
		args     args
		warned   bool
	}{
		{"file.replace", args{"pattern", "a", "repl", "ab"}, true},
		{"file.replace", args{"pattern", "a", "repl", "b"}, false},
		{"file.line", args{"mode", "insert", "location", "end", "content", "x"}, true},
		{"file.copy", args{"source", os.Args[0], "force", true}, false},
		{"file.touch", args{"mtime", 5}, false},
	} {
		host := newHost(t, tree{"f": "a\n"})
		if result := host.Apply(c.function, append(c.args, "name", host.Path("f"))...); result.Outcome != state.Succeeded || (len(result.Warnings) > 0) != c.warned {
			t.Errorf("%s %v gave %+v", c.function, c.args, result)
		}
	}
	// No pattern is to blame here: the text cannot be stored.
	host := newHost(t, tree{"f": ""})
	if result := host.Apply("file.append", "name", host.Path("f"), "text", "é", "encoding", "ascii", "encoding_errors", "replace"); result.Outcome != state.Failed {
		t.Errorf("got %+v", result)
	}
}

func TestTheSecondLookDownloadsNothing(t *testing.T) {
	var requests atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch n := requests.Add(1); r.URL.Path {
		case "/patch":
			_, _ = io.WriteString(w, "--- f\n+++ f\n@@ -1 +1 @@\n-old\n+new\n")
		case "/large":
			_, _ = io.WriteString(w, strings.Repeat(fmt.Sprint(n), largestDiff+1))
		default:
			fmt.Fprintln(w, "answer", n)
		}
	}))
	defer web.Close()
	for _, c := range []struct {
		function, name string
		args           args
	}{
		{"file.managed", "f", args{"source", web.URL, "skip_verify", true}},
		{"file.managed", "f", args{"source", web.URL + "/large", "use_etag", true}},
		{"file.managed", "new", args{"source", web.URL, "skip_verify", true}},
		{"file.managed", "d/new", args{"source", web.URL, "skip_verify", true, "makedirs", true}},
		{"file.managed", "f", args{"source", web.URL, "skip_verify", true, "template", "jinja"}},
		{"file.append", "f", args{"source", web.URL}},
		{"file.blockreplace", "f", args{"source", web.URL, "append_if_not_found", true}},
		{"file.patch", "f", args{"source", web.URL + "/patch", "skip_verify", true}},
		{"file.cached", web.URL, args{"skip_verify", true}},
	} {
		host := newHost(t, tree{"f": "old\n"})
		if c.function != "file.cached" {
			c.name = host.Path(c.name)
		}
		requests.Store(0)
		if result := host.Apply(c.function, append(c.args, "name", c.name)...); result.Outcome != state.Succeeded || result.Changes.Len() == 0 || requests.Load() != 1 {
			t.Errorf("%s %v made %d requests, and gave %+v", c.function, c.args, requests.Load(), result)
		}
	}
}

func TestEditsKeepTheInodeWhereSaltsDo(t *testing.T) {
	host := newHost(t, tree{"f": "a=1\n"})
	path := host.Path("f")
	writer := testkit.Must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	defer writer.Close()
	host.Converge("file.decode", "name", path, "encoded_data", "YT0yCg==")
	call(t, host, "file.write @/f args=[a=3]")
	call(t, host, "file.append @/f three")
	call(t, host, "file.prepend @/f two")
	call(t, host, "file.replace @/f two 2")
	host.Converge("file.append", "name", path, "text", "four")
	host.Converge("file.prepend", "name", path, "text", "1")
	host.Converge("file.replace", "name", path, "pattern", "three", "repl", "3")
	host.Converge("file.keyvalue", "name", path, "key", "a", "value", 4)

	// A line that arrives between the plan and the write is kept too.
	bound, _, _ := state.Lookup("file.append").Bind(data.NewMap("name", path, "text", "six"))
	plan := testkit.Must(bound.Plan(t.Context(), host.Env))
	testkit.Must(writer.WriteString("five\n"))
	testkit.Check(t, plan.Do(t.Context()))
	host.Want("f", "1\n2\na=4\n3\nfour\nfive\nsix\n")

	if call(t, host, "file.replace @/f six 6 preserve_inode=False"); os.SameFile(testkit.Must(writer.Stat()), testkit.Must(os.Stat(path))) {
		t.Error("preserve_inode=False kept the inode")
	}
}

func TestParallelEditsTakeTurns(t *testing.T) {
	const each = 4
	host := newHost(t, tree{"f": "top\n", "link": "-> f"})
	ctx := hostfs.WithLocking(t.Context())
	var edits sync.WaitGroup
	var want []string
	for i := range each {
		line := func(kind string) string {
			want = append(want, fmt.Sprint(kind, i, "=1"))
			return want[len(want)-1]
		}
		for function, given := range map[string]args{
			"file.append":       {"text", line("append")},
			"file.prepend":      {"text", line("prepend")},
			"file.keyvalue":     {"key", strings.TrimSuffix(line("key"), "=1"), "value", 1, "append_if_not_found", true},
			"file.replace":      {"pattern", "^none", "repl", line("replace"), "prepend_if_not_found", true},
			"file.line":         {"mode", "ensure", "after", "^top", "content", line("line")},
			"file.blockreplace": {"marker_start", fmt.Sprint("#S", i), "marker_end", fmt.Sprint("#E", i), "content", line("block"), "append_if_not_found", true},
		} {
			bound, _, err := state.Lookup(function).Bind(mapOf(append(given, "name", host.Path([]string{"f", "link"}[i%2]))))
			testkit.Check(t, err)
			edits.Go(func() {
				if result := state.CarryOut(ctx, host.Env, bound); result.Outcome != state.Succeeded {
					t.Errorf("%s gave %+v", function, result)
				}
			})
		}
		for function, given := range map[string]arg.List{
			"file.prepend": arg.Of(host.Path("f"), line("prepended")),
			"file.replace": arg.Of(host.Path("f"), `\Z`, line("replaced")+"\n"),
		} {
			edits.Go(func() {
				if _, err := host.Env.Call(ctx, function, given); err != nil {
					t.Error(err)
				}
			})
		}
	}
	edits.Wait()
	for _, line := range want {
		if strings.Count(host.Read("f"), line+"\n") != 1 {
			t.Errorf("%s is not there once:\n%s", line, host.Read("f"))
		}
	}
}
