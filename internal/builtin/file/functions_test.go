package file

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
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
	result, err := host.Env.Call(t.Context(), words[0], args)
	if err != nil {
		result = fmt.Sprint("error: ", err)
	}
	return strings.ReplaceAll(data.Str(result), host.Dir, "@")
}

func TestFunctions(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	host := statetest.New(t)
	for _, step := range [][2]string{
		{"file.dirname /a/b/", "/a/b"}, {"file.dirname /a", "/"}, {"file.dirname a", ""}, {"file.basename /a/b/", ""}, {"file.join a/ b /c d ''", "/c/d/"}, {"file.normpath a//b/../c", "a/c"},
		{"file.makedirs @/d/sub/x mode=750", "None"}, {"file.mkdir @/e", "True"}, {"file.directory_exists @/d/sub", "True"}, {"file.file_exists @/d", "False"},
		{"file.write @/d/f one two", `Wrote 2 lines to "@/d/f"`}, {"file.append @/d/f args=[three]", `Wrote 1 lines to "@/d/f"`}, {"file.prepend @/d/f zero", `Prepended 1 lines to "@/d/f"`},
		{"file.replace @/d/f ^one uno backup=False show_changes=False", "True"}, {"file.replace @/d/f two dos dry_run=True", "--- \n+++ \n@@ -1,4 +1,4 @@\n zero\n uno\n-two\n+dos\n three\n"},
		{"file.replace @/no a b ignore_if_missing=True", "False"}, {"file.line @/d/f match=three mode=delete show_changes=False", "True"}, {"file.line @/d/f match=three mode=delete", "False"},
		{"file.comment @/d/f ^zero backup=False", "--- \n+++ \n@@ -1,3 +1,3 @@\n-zero\n+#zero\n uno\n two\n"}, {"file.uncomment @/d/f ^none", "False"},
		{"file.read @/d/f", "#zero\nuno\ntwo\n"}, {"file.search @/d/f ^uno$", "True"}, {"file.contains_regex @/d/f ^zero lchar='#'", "True"}, {"file.contains @/no x", "False"},
		{"file.set_mode @/d/f 640", "0640"}, {"file.get_hash @/d/f md5", "aa5faa42d8ff60053194eec66b53db8d"}, {"file.check_hash @/d/f md5:aa5faa42d8ff60053194eec66b53db8d", "True"},
		{"file.symlink d/f @/l", "True"}, {"file.is_link @/l", "True"}, {"file.readlink @/l canonicalize=True", "@/d/f"}, {"file.get_mode @/l", "0640"}, {"file.get_uid @/l", fmt.Sprint(os.Geteuid())},
		{"file.readlink @/d", "error: file.readlink: @/d is not a symbolic link"}, {"file.chown @/d/f no-such-user", "error: file.chown: the user no-such-user does not exist"},
		{"file.touch @/d/.old mtime=1000", "True"}, {"file.readdir @/d", "['.', '..', '.old', 'f', 'sub']"}, {"file.path_exists_glob @/*/*old", "False"},
		{"file.find @ type=f maxdepth=1", "['@/l']"}, {"file.find @/[d] mindepth=1 name=*l?", "['@/d/.old']"}, {"file.find @/d mtime=1w2d print=name,size", "[['.old', 0]]"},
		{"file.find @/d type=f size=-1k grep=uno", "['@/d/f']"}, {"file.find @ delete=f", `error: file.find: xssh does not support the argument "delete"`},
		{"file.copy @/d @/c", "error: file.copy: copying a directory needs recurse=True"}, {"file.copy @/d @/e recurse=True", "True"}, {"file.get_mode @/e", "0750"}, {"file.copy @/l @/g", "True"},
		{"file.move @/g @/e", "{'result': True, 'comment': \"'@/g' moved to '@/e'\"}"}, {"file.rename @/e/f @/h", "True"},
		{"file.rmdir @/e/sub", "True"}, {"file.remove @/d", "True"}, {"file.remove @/d", "False"},
	} {
		if got, want := call(t, host, step[0]), step[1]; got != want {
			t.Errorf("%s gave %q, want %q", step[0], got, want)
		}
	}
	want := map[string]string{"e": "750 /", "e/.old": "644 ", "e/g": "640 #zero\nuno\ntwo\n", "h": "644 #zero\nuno\ntwo\n", "l": "-> d/f"}
	if diff := cmp.Diff(want, host.Tree()); diff != "" {
		t.Error(diff)
	}
	if got := call(t, host, "file.stats @/l"); !strings.HasSuffix(got, "'type': 'link', 'target': '@/d/f'}") {
		t.Errorf("stats gave %s", got)
	}
	if got := call(t, host, "file.grep @/h UNO -i"); !strings.HasSuffix(got, "'retcode': 0, 'stdout': 'uno', 'stderr': ''}") {
		t.Errorf("grep gave %s", got)
	}
}

func TestOwnerFunctions(t *testing.T) {
	testkit.NeedRoot(t)
	host := statetest.New(t)
	file, link, twin := host.Write("f", "#S\nold\n#E\n"), host.Path("link"), host.Path("twin")
	testkit.Check(t, os.Symlink("f", link))
	group := testkit.Must(user.LookupGroupId("0")).Name
	moduletest.CheckIn(t, host.Env, []moduletest.Case{
		{Function: "file.get_user", Args: arg.Of(file), Want: "root"},
		{Function: "file.chown", Args: arg.Of(link, 4242, 4343), Want: "None"},
		{Function: "file.lchown", Args: arg.Of(link, 4444, 4545), Want: "None"},
		{Function: "file.get_user", Args: arg.Of(link), Want: "4242"},
		{Function: "file.get_gid", Args: arg.Of(link), Want: "4343"},
		{Function: "file.get_uid", Args: arg.Of(link, false), Want: "4444"},
		{Function: "file.chgrp", Args: arg.Of(file, group), Want: "None"},
		{Function: "file.get_group", Args: arg.Of(file), Want: group},
		{Function: "file.get_uid", Args: arg.Of(file), Want: "4242"},
		{Function: "file.user_to_uid", Args: arg.Of("root"), Want: "0"},
		{Function: "file.user_to_uid", Args: arg.Of("no-such-user"), Want: ""},
		{Function: "file.group_to_gid", Args: arg.Of(group), Want: "0"},
		{Function: "file.group_to_gid", Args: arg.Of("no-such-group"), Want: ""},
		{Function: "file.uid_to_user", Args: arg.Of(0), Want: "root"},
		{Function: "file.gid_to_group", Args: arg.Of(0), Want: group},
		{Function: "file.gid_to_group", Args: arg.Of(4343), Want: "4343"},
		{Function: "file.is_hardlink", Args: arg.Of(file), Want: "False"},
		{Function: "file.link", Args: arg.Of(file, twin), Want: "True"},
		{Function: "file.link", Args: arg.Of(file, twin), WantErr: "exists"},
		{Function: "file.is_hardlink", Args: arg.Of(file), Want: "True"},
		{Function: "file.access", Args: arg.Of(file, "r"), Want: "True"},
		{Function: "file.access", Args: arg.Of(file, "x"), Want: "False"},
		{Function: "file.access", Args: arg.Of(file+"/below", "f"), Want: "False"},
		{Function: "file.blockreplace", Args: arg.Of(file, "#S", "#E", "new\n"), Want: "--- \n+++ \n@@ -1,3 +1,3 @@\n #S\n-old\n+new\n #E\n"},
		{Function: "file.get_sum", Args: arg.Of(twin), Want: fmt.Sprintf("%x", sha256.Sum256([]byte("#S\nnew\n#E\n")))},
	})
}
