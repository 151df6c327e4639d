package file

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// beforeTests is for a copy of the test program that has other work to do.
var beforeTests = func() {}

func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	beforeTests()
	drafts := testkit.Must(os.MkdirTemp("", "drafts"))
	defer os.RemoveAll(drafts)
	_ = os.Setenv("XSSH_STATE_DIR", drafts)
	m.Run()
}

type (
	tree = map[string]string
	args = []any
)

// example is one state on a small host. In its arguments, @ stands for the host's folder.
type example struct {
	name   string
	before tree // a text that starts with "-> " makes a link
	args   args
	after  tree   // the whole host
	keys   string // of the real run's changes, without the host's folder
	fault  string
	again  bool // it changes something on every run
}

func check(t *testing.T, function string, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			host := newHost(t, e.before)
			given := append(args{"name", "@/f"}, e.args...)
			for i, value := range given {
				if text, ok := value.(string); ok {
					given[i] = strings.ReplaceAll(text, "@/", host.Dir+"/")
				}
			}
			var result state.Result
			switch {
			case e.fault != "":
				host.Fails(e.fault, function, given...)
				return
			case e.after == nil:
				host.Unchanged(function, given...)
				return
			case e.again:
				result = host.Change(function, given...)
			default:
				result = host.Converge(function, given...)
			}
			if diff := cmp.Diff(e.after, host.Tree()); diff != "" {
				t.Error(diff)
			}
			var keys []string
			for key := range result.Changes.All() {
				keys = append(keys, strings.TrimPrefix(data.Str(key), host.Dir+"/"))
			}
			if got := strings.Join(keys, " "); e.keys != "" && got != e.keys {
				t.Errorf("the changes have the keys %q, want %q", got, e.keys)
			}
		})
	}
}

func newHost(t *testing.T, files tree) *statetest.Host {
	host := statetest.New(t)
	host.Env.Pillar = data.NewMap("app", data.NewMap("motd", "hi", "null", nil, "data", data.NewMap("b", 1, "a", "yes")))
	testkit.Check(t, os.Chmod(host.Serve("kit/run", "run\n"), 0o750))
	testkit.Check(t, os.Symlink("run", filepath.Join(filepath.Dir(host.Serve("kit/sub/deep/a.conf", "{{ x }}\n")), "../../link")))
	host.Serve("kit/void/", "")
	host.Serve("vars", "{{ source }} {{ mode }} {{ port }} {{ a }} {{ b }}\n")
	host.Serve("patch", "--- f\n+++ f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n")
	for name, text := range files {
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			host.Write(filepath.Dir(name)+"/", "")
			testkit.Check(t, os.Symlink(target, host.Path(name)))
		} else {
			host.Write(name, text)
		}
	}
	return host
}

func TestManaged(t *testing.T) {
	old, linked := tree{"f": "old\n"}, tree{"real": "old\n", "f": "-> real"}
	check(t, "file.managed", []example{
		{name: "empty", after: tree{"f": "644 "}, keys: "new"},
		{name: "lines", args: args{"contents", data.NewList("a\r\nb", "", 42)}, after: tree{"f": "644 a\nb\n42\n"}, keys: "diff"},
		{name: "no newline", before: old, args: args{"contents", "x\n\n", "contents_newline", false}, after: tree{"f": "644 x"}},
		{name: "pillar", args: args{"contents_pillar", []string{"app:motd", "app:motd"}, "mode", 640}, after: tree{"f": "640 hi\nhi\n"}, keys: "diff mode"},
		{name: "bytes", args: args{"contents", data.Bytes("\xff\x00")}, after: tree{"f": "644 \xff\x00"}},
		{name: "encoding", args: args{"contents", "é", "encoding", "utf-16"}, after: tree{"f": "644 \xff\xfe\xe9\x00\n\x00"}},
		{name: "kept mode", args: args{"source", []string{"salt://no", "salt://kit/run"}, "mode", "keep"}, after: tree{"f": "750 run\n"}},
		{
			name: "template", after: tree{"f": "600 salt://vars 0600 80 1 3\n"}, keys: "diff",
			args: args{"source", "salt://vars", "template", "jinja", "mode", "600", "port", 80, "context", data.NewMap("a", 1), "defaults", data.NewMap("a", 2, "b", 3)},
		},
		{name: "same size", before: tree{"f": "nur\n", "s": "run\n"}, args: args{"source", "@/s"}, after: tree{"f": "644 run\n", "s": "644 run\n"}},
		{name: "only the mode", before: old, args: args{"source", "salt://no", "replace", false, "mode", 600}, after: tree{"f": "600 old\n"}, keys: "mode"},
		{name: "not created", args: args{"contents", "x", "create", false}},
		{name: "through a link", before: linked, args: args{"contents", "x"}, after: tree{"real": "644 x\n", "f": "-> real"}},
		{name: "over a link", before: linked, args: args{"contents", "x", "follow_symlinks", false}, after: tree{"real": "644 old\n", "f": "644 x\n"}},
		{name: "folders", args: args{"name", "@/a/b/f", "contents", "x", "makedirs", true, "mode", 640}, after: tree{"a": "750 /", "a/b": "750 /", "a/b/f": "640 x\n"}},
		{name: "accepted", before: old, args: args{"contents", "ok", "check_cmd", "grep -q ok", "tmp_dir", "@/"}, after: tree{"f": "644 ok\n"}},
		{name: "refused", before: old, args: args{"contents", "bad", "check_cmd", "grep -q ok"}, fault: "check_cmd failed"},
		{name: "wrong hash", before: tree{"f": "old", "s": "new"}, args: args{"source", "@/s", "source_hash", strings.Repeat("0", 32)}, fault: "does not match"},
		{name: "its own template", before: tree{"f": "{{ 1 }}"}, args: args{"source", "@/f", "template", "jinja"}, fault: "the file itself"},
		{name: "its own template by a link", before: linked, args: args{"source", "file://@/real", "template", "jinja"}, fault: "the file itself"},
		{name: "its own source", before: old, args: args{"source", "@/f"}},
		{name: "nulls", before: old, args: args{"contents", "x", "replace", nil, "create", nil, "contents_newline", nil, "mode", nil}, after: tree{"f": "644 x\n"}},
		{name: "no folder", args: args{"name", "@/a/f"}, fault: "makedirs"},
		{name: "a folder", before: tree{"f/": ""}, fault: "is a directory"},
		{name: "relative", args: args{"name", "f"}, fault: "absolute"},
		{name: "no user", args: args{"user", "no-such-user"}, fault: "no-such-user"},
		{name: "no key", args: args{"contents_pillar", "app:no"}, fault: "app:no"},
		{name: "null among keys", args: args{"contents_pillar", []string{"app:motd", "app:null"}}, fault: "app:null is null"},
		{name: "two contents", args: args{"contents", "x", "source", "salt://vars"}, fault: "only one"},
		{name: "unsupported", args: args{"selinux", data.NewMap("setype", "etc_t")}, fault: "selinux"},
	})
}

func TestManagedDryRun(t *testing.T) {
	host := newHost(t, nil)
	given := args{"name", host.Path("later/f"), "contents", "secret", "user", "made-later", "dirmode", 700}
	got := host.Predict("file.managed", given...)
	if got.Outcome != state.Pending || !strings.Contains(got.Changes.Text("diff"), "+secret") || !strings.Contains(got.Warnings[0], `"dir_mode"`) {
		t.Errorf("got %+v", got)
	}
	if got := host.Predict("file.managed", append(given, "show_changes", false)...); strings.Contains(got.Changes.String(), "secret") {
		t.Errorf("got %+v", got)
	}
}

func TestManagedBackup(t *testing.T) {
	host := newHost(t, tree{"f": "v1\n"})
	host.Converge("file.managed", "name", host.Path("f"), "contents", "v2", "backup", "minion")
	copies, _ := filepath.Glob(filepath.Join(host.Env.Opts.Text("cachedir"), "file_backup", host.Dir, "f_*"))
	if len(copies) != 1 {
		t.Fatalf("got the copies %q", copies)
	}
	if text, _ := os.ReadFile(copies[0]); string(text) != "v1\n" {
		t.Errorf("the copy holds %q", text)
	}
}

func TestManagedDownload(t *testing.T) {
	var requests atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/cut" {
			w.Header().Set("Content-Length", "100")
		}
		_, _ = io.WriteString(w, "hello")
	}))
	defer web.Close()
	host := newHost(t, tree{"f": "old"})
	host.Fails("EOF", "file.managed", "name", host.Path("f"), "source", web.URL+"/cut", "skip_verify", true)
	host.Fails("does not match", "file.managed", "name", host.Path("new/f"), "source", web.URL, "source_hash", strings.Repeat("0", 32), "makedirs", true)
	host.Converge("file.managed", "name", host.Path("f"), "source", web.URL, "skip_verify", true)
	requests.Store(0)
	host.Unchanged("file.managed", "name", host.Path("f"), "source", web.URL, "source_hash", "md5=5d41402abc4b2a76b9719d911017c592")
	if requests.Load() != 0 {
		t.Error("a file with the right hash was downloaded")
	}
}

func TestCached(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }))
	defer web.Close()
	host := newHost(t, tree{"f": "hello"})
	host.Env.Opts.Set("cachedir", host.Path("cache"))
	const hello = "5d41402abc4b2a76b9719d911017c592"
	if got := host.Converge("file.cached", "name", web.URL+"/a", "source_hash", hello).Changes.String(); got != "{'hash': {'old': None, 'new': '"+hello+"'}}" {
		t.Errorf("got the changes %s", got)
	}
	host.Converge("file.cached", "name", web.URL+"/b", "skip_verify", true)
	host.Want("cache/extrn_files/base/"+web.Listener.Addr().String()+"/b", "hello")
	host.Converge("file.cached", "name", "salt://kit/run")
	host.Want("cache/files/base/kit/run", "run\n")
	host.Unchanged("file.cached", "name", host.Path("f"), "source_hash", hello)
	host.Fails("source_hash", "file.cached", "name", web.URL+"/c")
	for _, name := range []string{web.URL + "/a", "salt://kit/run", host.Path("f")} {
		host.Fails("does not match", "file.cached", "name", name, "source_hash", strings.Repeat("0", 32))
	}
}

// countingFiles counts the files that are transferred.
type countingFiles struct {
	fileserver.Files
	opened int
}

func (c *countingFiles) Open(ctx context.Context, ref fileserver.Ref) (io.ReadCloser, error) {
	c.opened++
	return c.Files.Open(ctx, ref)
}

func TestLargeFileIsStreamedOnce(t *testing.T) {
	const size = 32 << 20
	host := newHost(t, tree{"f": "old"})
	testkit.Check(t, os.Truncate(host.Serve("large", ""), size))
	files := &countingFiles{Files: host.Env.Files}
	host.Env.Files = files
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	first := host.Apply("file.managed", "name", host.Path("f"), "source", "salt://large")
	second := host.Apply("file.managed", "name", host.Path("f"), "source", "salt://large")
	runtime.ReadMemStats(&after)
	if first.Changes.Text("diff") != "Replace large file" || second.Changes.Len() > 0 || files.opened != 1 {
		t.Errorf("got %+v, then %+v, in %d transfers", first, second, files.opened)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/8 {
		t.Errorf("%d bytes were allocated", allocated)
	}
}

func TestOwners(t *testing.T) {
	testkit.NeedRoot(t)
	host := newHost(t, tree{"outside": "", "d/in": "", "d/link": "-> ../outside"})
	testkit.Check(t, syscall.Chmod(host.Path("d/in"), 0o4755))
	host.Converge("file.directory", "name", host.Path("d"), "user", 12, "group", 34, "recurse", []string{"user", "group"})
	host.Converge("file.copy", "name", host.Path("copy"), "source", host.Path("d/in"), "preserve", true)
	host.Converge("file.managed", "name", host.Path("new/f"), "user", 12, "group", "34", "makedirs", true)
	host.Converge("file.symlink", "name", host.Path("l"), "target", "outside", "user", 12, "group", 34)
	for name, want := range map[string]uint32{"outside": 0, "d": 12, "d/in": 12, "d/link": 12, "copy": 12, "new": 12, "new/f": 12, "l": 12} {
		var stat syscall.Stat_t
		testkit.Check(t, syscall.Lstat(host.Path(name), &stat))
		if stat.Uid != want || want != 0 && stat.Gid != 34 {
			t.Errorf("%s belongs to %d:%d", name, stat.Uid, stat.Gid)
		}
	}
	host.Converge("file.copy", "name", host.Path("roots"), "source", host.Path("d"))
	if got := host.Tree(); got["d/in"] != "4755 " || got["copy"] != "4755 " || got["roots/in"] != "755 " {
		t.Errorf("the setuid bit should stay only with its owner: %v", got)
	}
}

func TestSerialize(t *testing.T) {
	nested := data.NewMap("s", data.NewMap("K", 1, "a", "é"))
	check(t, "file.serialize", []example{
		{name: "yaml", args: args{"dataset_pillar", "app:data"}, after: tree{"f": "644 a: 'yes'\nb: 1\n"}},
		{name: "json", args: args{"dataset", nested, "formatter", "json", "serializer_opts", data.NewList(data.NewMap("indent", 1))}, after: tree{"f": "644 {\n \"s\": {\n  \"K\": 1,\n  \"a\": \"é\"\n }\n}\n"}},
		{name: "toml", before: tree{"f": "top = 1\n"}, args: args{"dataset", nested, "serializer", "toml", "merge_if_exists", true}, after: tree{"f": "644 top = 1\n\n[s]\nK = 1\na = 'é'\n"}},
		{name: "ini", before: tree{"f": "[s]\nz: 1\n  2\n"}, args: args{"dataset", data.NewMap("s", data.NewMap("k", true)), "serializer", "configparser", "merge_if_exists", true}, after: tree{"f": "644 [s]\nz = 1\n\t2\nk = True\n\n\n"}},
		{name: "keyvalue", before: tree{"f": "z=1\n"}, args: args{"dataset", data.NewMap("a", "b"), "serializer", "keyvalue", "merge_if_exists", true}, after: tree{"f": "644 z=1\na=b\n"}},
		{name: "merged already", before: tree{"f": "{s: {K: 1, a: é}, more: 2} # mine"}, args: args{"dataset", nested, "merge_if_exists", true}},
		{name: "a list", args: args{"dataset", data.NewList(1), "merge_if_exists", true}, after: tree{"f": "644 - 1\n"}},
		{name: "two lines", args: args{"dataset", data.NewMap("a", "b\nc=d"), "serializer", "keyvalue", "merge_if_exists", true}, fault: "several lines"},
		{name: "broken file", before: tree{"f": "{"}, args: args{"dataset", nested, "serializer", "json", "merge_if_exists", true}, fault: "cannot merge"},
		{name: "unknown option", args: args{"dataset", nested, "serializer_opts", data.NewMap("canonical", true)}, fault: "canonical"},
	})
	check(t, "file.decode", []example{
		{name: "decoded", before: tree{"f": "x"}, args: args{"encoded_data", "aG\nk=\n"}, after: tree{"f": "644 hi"}, keys: "old new"},
		{name: "null", args: args{"contents_pillar", "app:null"}, fault: "app:null is null"},
		{name: "not base64", args: args{"encoded_data", "!"}, fault: "base64"},
	})
}
