package file

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

// call runs a function as the command line would, with @ for the host's folder, and returns its result as printed.
func call(t *testing.T, host *statetest.Host, line string) string {
	words, err := shlex.Split(strings.ReplaceAll(line, "@", host.Dir))
	if err != nil {
		t.Fatal(err)
	}
	args := arg.List{Keywords: new(data.Map)}
	for _, word := range words[1:] {
		if key, value, ok := strings.Cut(word, "="); ok {
			args.Keywords.Set(key, yamlio.ParseArg(value))
		} else {
			args.Positional = append(args.Positional, word)
		}
	}
	result, err := host.Env.Call(t.Context(), "file."+words[0], args)
	if err != nil {
		result = fmt.Sprint("error: ", err)
	}
	return strings.ReplaceAll(data.Str(result), host.Dir, "@")
}

func TestFunctions(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	host := statetest.New(t)
	for _, step := range [][2]string{
		{"dirname /a/b/", "/a/b"}, {"dirname /a", "/"}, {"dirname a", ""}, {"basename /a/b/", ""}, {"join a/ b /c d ''", "/c/d/"}, {"normpath a//b/../c", "a/c"},
		{"makedirs @/d/sub/x mode=750", "None"}, {"mkdir @/e", "True"}, {"directory_exists @/d/sub", "True"}, {"file_exists @/d", "False"},
		{"write @/d/f one two", `Wrote 2 lines to "@/d/f"`}, {"append @/d/f args=[three]", `Wrote 1 lines to "@/d/f"`}, {"prepend @/d/f zero", `Prepended 1 lines to "@/d/f"`},
		{"replace @/d/f ^one uno backup=False show_changes=False", "True"}, {"replace @/d/f two dos dry_run=True", "--- \n+++ \n@@ -1,4 +1,4 @@\n zero\n uno\n-two\n+dos\n three\n"},
		{"replace @/no a b ignore_if_missing=True", "False"}, {"line @/d/f match=three mode=delete show_changes=False", "True"}, {"line @/d/f match=three mode=delete", "False"},
		{"comment @/d/f ^zero backup=False", "--- \n+++ \n@@ -1,3 +1,3 @@\n-zero\n+#zero\n uno\n two\n"}, {"uncomment @/d/f ^none", "False"},
		{"read @/d/f", "#zero\nuno\ntwo\n"}, {"search @/d/f ^uno$", "True"}, {"contains_regex @/d/f ^zero lchar='#'", "True"}, {"contains @/no x", "False"},
		{"set_mode @/d/f 640", "0640"}, {"get_hash @/d/f md5", "aa5faa42d8ff60053194eec66b53db8d"}, {"check_hash @/d/f md5:aa5faa42d8ff60053194eec66b53db8d", "True"},
		{"symlink d/f @/l", "True"}, {"is_link @/l", "True"}, {"readlink @/l canonicalize=True", "@/d/f"}, {"get_mode @/l", "0640"}, {"get_uid @/l", fmt.Sprint(os.Geteuid())},
		{"readlink @/d", "error: file.readlink: @/d is not a symbolic link"}, {"chown @/d/f no-such-user", "error: file.chown: the user no-such-user does not exist"},
		{"touch @/d/.old mtime=1000", "True"}, {"readdir @/d", "['.', '..', '.old', 'f', 'sub']"}, {"path_exists_glob @/*/*old", "False"},
		{"find @ type=f maxdepth=1", "['@/l']"}, {"find @/[d] mindepth=1 name=*l?", "['@/d/.old']"}, {"find @/d mtime=1w2d print=name,size", "[['.old', 0]]"},
		{"find @/d type=f size=-1k grep=uno", "['@/d/f']"}, {"find @ delete=f", `error: file.find: xssh does not support the argument "delete"`},
		{"copy @/d @/c", "error: file.copy: copying a directory needs recurse=True"}, {"copy @/d @/e recurse=True", "True"}, {"get_mode @/e", "0750"}, {"copy @/l @/g", "True"},
		{"move @/g @/e", "{'result': True, 'comment': \"'@/g' moved to '@/e'\"}"}, {"rename @/e/f @/h", "True"},
		{"rmdir @/e/sub", "True"}, {"remove @/d", "True"}, {"remove @/d", "False"},
	} {
		if got, want := call(t, host, step[0]), step[1]; got != want {
			t.Errorf("%s gave %q, want %q", step[0], got, want)
		}
	}
	want := map[string]string{"e": "750 /", "e/.old": "644 ", "e/g": "640 #zero\nuno\ntwo\n", "h": "644 #zero\nuno\ntwo\n", "l": "-> d/f"}
	if diff := cmp.Diff(want, host.Tree()); diff != "" {
		t.Error(diff)
	}
	if got := call(t, host, "stats @/l"); !strings.HasSuffix(got, "'type': 'link', 'target': '@/d/f'}") {
		t.Errorf("stats gave %s", got)
	}
	if got := call(t, host, "grep @/h UNO -i"); !strings.HasSuffix(got, "'retcode': 0, 'stdout': 'uno', 'stderr': ''}") {
		t.Errorf("grep gave %s", got)
	}
}
