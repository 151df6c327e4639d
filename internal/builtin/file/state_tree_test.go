package file

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestDirectory(t *testing.T) {
	full := tree{"out/x": "", "f/a": "", "f/s/b.keep": "", "f/l": "-> ../out"}
	check(t, "file.directory", []example{
		{name: "new", args: args{"name", "@/a/b/", "makedirs", true, "mode", "2750"}, after: tree{"a": "2750 /", "a/b": "2750 /"}, keys: "a/b"},
		{name: "no parent", args: args{"name", "@/a/b"}, fault: "makedirs"},
		{name: "a file", before: tree{"f": "x"}, fault: "is a file"},
		{name: "forced", before: tree{"f": "x"}, args: args{"force", true}, after: tree{"f": "755 /"}, keys: "forced f"},
		{name: "backed up", before: tree{"f": "x"}, args: args{"backupname", "@/old"}, after: tree{"f": "755 /", "old": "644 x"}},
		{name: "a link", before: tree{"r/": "", "f": "-> r"}, args: args{"mode", 700}},
		{
			name: "recursion", before: full, args: args{"dir_mode", 700, "file_mode", 600, "recurse", []string{"mode"}, "max_depth", 1}, keys: "f f/a f/s mode",
			after: tree{"out": "755 /", "out/x": "644 ", "f": "700 /", "f/a": "600 ", "f/s": "700 /", "f/s/b.keep": "644 ", "f/l": "-> ../out"},
		},
		{
			name: "clean", before: full, args: args{"clean", true, "exclude_pat", "E@^s"}, keys: "f/a f/l removed",
			after: tree{"out": "755 /", "out/x": "644 ", "f": "755 /", "f/s": "755 /", "f/s/b.keep": "644 "},
		},
		{name: "bad pattern", before: full, args: args{"clean", true, "exclude_pat", "E@("}, fault: "("},
		{name: "bad recursion", args: args{"recurse", true}, fault: "recurse must be a list"},
	})
}

func TestRecurse(t *testing.T) {
	check(t, "file.recurse", []example{
		{
			name: "everything", args: args{"source", "salt://kit/", "include_empty", true, "keep_symlinks", true, "file_mode", "keep", "dir_mode", 700, "template", "jinja", "x", 1},
			after: tree{"f": "700 /", "f/link": "-> run", "f/run": "750 run\n", "f/sub": "700 /", "f/sub/deep": "700 /", "f/sub/deep/a.conf": "644 1\n", "f/void": "700 /"},
		},
		{name: "shallow", args: args{"source", []string{"salt://no", "salt://kit"}, "maxdepth", 0}, after: tree{"f": "755 /", "f/link": "644 run\n", "f/run": "644 run\n"}, keys: "f/link f/run"},
		{
			name: "clean", before: tree{"f/run/in": "", "f/sub": "", "f/old/x": "", "f/link": "mine"}, args: args{"source", "salt://kit", "clean", true, "exclude_pat", "li*"},
			after: tree{"f": "755 /", "f/link": "644 mine", "f/run": "644 run\n", "f/sub": "755 /", "f/sub/deep": "755 /", "f/sub/deep/a.conf": "644 {{ x }}\n"},
		},
		{name: "empty source", args: args{"source", "salt://kit/void"}, after: tree{"f": "755 /"}},
		{name: "broken template", args: args{"source", "salt://kit", "template", "jinja"}, fault: "a.conf"},
		{name: "no source", before: tree{"f/x": ""}, args: args{"source", "salt://no", "clean", true}, fault: "salt://no"},
		{name: "attrs", args: args{"source", "salt://kit", "attrs", "i"}, fault: "attrs"},
		{name: "mode", args: args{"source", "salt://kit", "mode", 644}, fault: "file_mode"},
	})
}

func chunk(function, name string, more ...any) state.Chunk {
	return state.Chunk{Low: data.NewMap(slices.Concat(args{"state", "file", "fun", function, "name", name, "__id__", name, "__env__", "base"}, more)...)}
}

func TestCleanSparesWhatIsRequired(t *testing.T) {
	host := newHost(t, tree{"d/deep/wanted": "", "d/deep/stale": "", "d/own/any": "", "d/kit/run": "", "d/kit/stale": ""})
	host.Running.Required = func() []state.Chunk {
		return []state.Chunk{
			chunk("managed", host.Path("d/deep/wanted")), chunk("directory", host.Path("d/own")+"/"),
			chunk("recurse", host.Path("d/kit"), "source", "salt://kit"), chunk("directory", host.Dir),
		}
	}
	want := data.NewList(host.Path("d/deep/stale"), host.Path("d/kit/stale")).String()
	predicted := host.Predict("file.directory", "name", host.Path("d"), "clean", true)
	applied := host.Converge("file.directory", "name", host.Path("d"), "clean", true)
	if diff := cmp.Diff([]string{want, want}, []string{predicted.Changes.Text("removed"), applied.Changes.Text("removed")}); diff != "" {
		t.Error(diff)
	}
}

func TestLinks(t *testing.T) {
	check(t, "file.symlink", []example{
		{name: "new", args: args{"name", "@/a/f", "target", "t", "makedirs", true, "mode", 700}, after: tree{"a": "700 /", "a/f": "-> t"}, keys: "new"},
		{name: "changed", before: tree{"d/": "", "f": "-> d"}, args: args{"target", "t"}, after: tree{"d": "755 /", "f": "-> t"}},
		{name: "same", before: tree{"f": "-> t/"}, args: args{"target", "t"}},
		{name: "a file", before: tree{"f": "x"}, args: args{"target", "t"}, fault: "force"},
		{name: "forced", before: tree{"f": "x"}, args: args{"target", "t", "force", true}, after: tree{"f": "-> t"}},
		{name: "a folder", before: tree{"f/x": ""}, args: args{"target", "t", "force", true}, fault: "backupname"},
		{name: "backed up", before: tree{"f/x": ""}, args: args{"target", "t", "backupname", "old"}, after: tree{"f": "-> t", "old": "755 /", "old/x": "644 "}},
		{name: "backup taken", before: tree{"f": "", "old": ""}, args: args{"target", "t", "backupname", "old"}, fault: "which exists"},
	})
	check(t, "file.hardlink", []example{
		{name: "forced", before: tree{"f": "x", "t": "y"}, args: args{"target", "@/t", "force", true}, after: tree{"f": "644 y", "t": "644 y"}, keys: "new forced"},
		{name: "a file", before: tree{"f": "x", "t": "y"}, args: args{"target", "@/t"}, fault: "force"},
	})
}

func TestPaths(t *testing.T) {
	both := tree{"s/x": "1", "s/l": "-> x", "f/old": ""}
	check(t, "file.absent", []example{
		{name: "a link", before: tree{"d/x": "", "f": "-> d"}, args: args{"name", "@/f/"}, after: tree{"d": "755 /", "d/x": "644 "}, keys: "removed"},
		{name: "a tree", before: tree{"x": "", "f/a/l": "-> ../.."}, after: tree{"x": "644 "}},
	})
	check(t, "file.copy", []example{
		{name: "a file", before: tree{"s": "x"}, args: args{"name", "@/a/f", "source", "@/s", "mode", 600, "makedirs", true}, after: tree{"s": "644 x", "a": "700 /", "a/f": "600 x"}, keys: "a/f mode"},
		{name: "exists", before: both, args: args{"source", "@/s"}},
		{name: "forced", before: both, args: args{"source", "@/s", "force", true}, again: true, after: tree{"s": "755 /", "s/x": "644 1", "s/l": "-> x", "f": "755 /", "f/x": "644 1", "f/l": "-> x"}},
		{name: "not into its own copy", before: tree{"s/x": "1"}, args: args{"source", "@/s", "subdir", true}, again: true, after: tree{"s": "755 /", "s/x": "644 1", "f": "755 /", "f/x": "644 1"}},
		{name: "into itself", before: both, args: args{"name", "@/s/in", "source", "@/s"}, fault: "into itself"},
		{name: "no source", args: args{"source", "@/no"}, fault: "does not exist"},
	})
	check(t, "file.rename", []example{
		{name: "exists", before: both, args: args{"source", "@/s"}},
		{name: "forced", before: both, args: args{"source", "@/s", "force", true}, after: tree{"f": "755 /", "f/x": "644 1", "f/l": "-> x"}, keys: "f"},
		{name: "one entry", before: tree{"f": "", "here": "-> ."}, args: args{"source", "@/here/f", "force", true}},
		{name: "over its own folder", before: both, args: args{"source", "@/f/old", "force", true}, fault: "holds the other"},
	})
	check(t, "file.touch", []example{{name: "new", again: true, after: tree{"f": "644 "}, keys: "new"}})
	check(t, "file.exists", []example{{name: "yes", before: both}, {name: "no", fault: "does not exist"}})
	check(t, "file.missing", []example{{name: "yes"}, {name: "no", before: both, fault: "exists"}})
	check(t, "file.tidied", []example{
		{name: "by name", before: tree{"f/a.log": "", "f/b.log": "", "f/d/c.log": ""}, args: args{"matches", `.*\.log`, "exclude", "b"}, after: tree{"f": "755 /", "f/b.log": "644 ", "f/d": "755 /"}},
		{name: "by size", before: tree{"f/a": "123", "f/b": "1"}, args: args{"size", 2, "age", 9}, after: tree{"f": "755 /", "f/b": "644 1"}},
		{name: "misspelt test", before: tree{"f/a": ""}, args: args{"age", 9, "age_size_only", "ages"}, fault: "must be age or size"},
		{name: "too young", before: tree{"f/a": "123"}, args: args{"size", 2, "age", 9, "age_size_logical_operator", "and"}},
	})
}

func TestRecurseWithADanglingLink(t *testing.T) {
	host := newHost(t, tree{"d/gone/a.conf": "precious", "d/stale": ""})
	testkit.Check(t, os.Symlink("/no/such", filepath.Dir(host.Serve("site/b.conf", "b"))+"/gone"))
	given := args{"name", host.Path("d"), "source", "salt://site", "clean", true}
	host.Fails("salt://site/gone is a link to /no/such", "file.recurse", given...)
	host.Converge("file.recurse", append(given, "include_pat", "*.conf")...)
	host.Unchanged("file.recurse", append(given, "exclude_pat", "gone")...)
	if diff := cmp.Diff(tree{"d": "755 /", "d/b.conf": "644 b", "d/gone": "755 /", "d/gone/a.conf": "644 precious"}, host.Tree()); diff != "" {
		t.Error(diff)
	}
}

func TestRecurseCopiesOddNames(t *testing.T) {
	host := newHost(t, nil)
	names := []string{"what?", "doc?saltenv=dev", "d?saltenv=qa/100%25 #1"}
	for _, name := range names {
		host.Serve("site/"+name, name)
	}
	host.Converge("file.recurse", "name", host.Dir, "source", "salt://site")
	for _, name := range names {
		host.Want(name, name)
	}
}

func TestTidiedTestsOnlyTheLimitsGiven(t *testing.T) {
	for _, c := range []struct {
		args args
		gone string
	}{
		{args{"age", 30}, "dead/old dead/old.keep live/old old old-large"},
		{args{"age", 30, "size", 0}, "dead/old dead/old.keep live/old old old-large"},
		{args{"size", 2}, "large old-large"},
		{args{"age", 30, "size", 2}, "dead/old dead/old.keep large live/old old old-large"},
		{args{"age", 30, "size", 2, "age_size_logical_operator", "AND"}, "old-large"},
		{args{"age", 30, "size", 2, "age_size_only", "size"}, "large old-large"},
		{args{"age", 30, "rmdirs", true}, "dead live/old old old-large"},
		{args{"age", 30, "rmdirs", true, "exclude", ".*keep"}, "dead/old live/old old old-large"},
	} {
		host := newHost(t, tree{"today": "", "future": "", "large": "123", "old": "", "old-large": "123", "live/today": "", "live/old": "", "dead/old": "", "dead/old.keep": ""})
		for _, name := range []string{"old", "old-large", "live/old", "dead/old", "dead/old.keep", "live", "dead"} {
			testkit.Check(t, os.Chtimes(host.Path(name), time.Time{}, time.Now().AddDate(0, 0, -31)))
		}
		testkit.Check(t, os.Chtimes(host.Path("future"), time.Time{}, time.Now().AddDate(0, 0, 40)))
		removed := host.Converge("file.tidied", append(c.args, "name", host.Dir, "time_comparison", "mtime")...).Changes.Get("removed")
		if got := strings.ReplaceAll(strings.Join(textedit.Chunks(removed), " "), host.Dir+"/", ""); got != c.gone {
			t.Errorf("%v removed %q, want %q", c.args, got, c.gone)
		}
	}
	host := newHost(t, tree{"f": ""})
	host.Fails("no age is given", "file.tidied", "name", host.Dir, "size", 2, "age_size_only", "age")
}

// Run it with GOARCH=arm too, where the usual system calls end in 2038.
func TestTouchAfter2038(t *testing.T) {
	const late = int64(4_000_000_000)
	host := newHost(t, nil)
	host.Converge("file.touch", "name", host.Path("f"), "atime", late+1, "mtime", late)
	host.Converge("file.copy", "name", host.Path("copy"), "source", host.Path("f"))
	if got := call(t, host, "file.find @ type=f print=mtime"); got != "[4000000000, 4000000000]" {
		t.Errorf("the times are %s", got)
	}
	// A filesystem either stores a time or the state fails.
	const never = int64(1) << 40
	result := host.Apply("file.touch", "name", host.Path("f"), "mtime", never)
	if stored := call(t, host, "file.find @/f print=mtime") == fmt.Sprintf("[%d]", never); stored != (result.Outcome == state.Succeeded) {
		t.Errorf("got %+v", result)
	}
}
