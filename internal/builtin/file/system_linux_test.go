package file

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

// aclFor returns an access control list, as the kernel stores it, that lets one more user read.
func aclFor(uid uint32) []byte {
	acl := binary.LittleEndian.AppendUint32(nil, 2)
	for _, entry := range [][2]uint16{{1, 6}, {2, 4}, {4, 4}, {16, 4}, {32, 0}} {
		acl = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(acl, entry[0]), entry[1])
		id := ^uint32(0)
		if entry[0] == 2 {
			id = uid
		}
		acl = binary.LittleEndian.AppendUint32(acl, id)
	}
	return acl
}

func TestAFileAndItsBackupKeepExactlyTheOldACL(t *testing.T) {
	const access = "system.posix_acl_access"
	host := newHost(t, tree{"plain": "a\n", "listed": "a\n"})
	if unix.Setxattr(host.Dir, "system.posix_acl_default", aclFor(4242), 0) != nil {
		testkit.Missing(t, "a temporary folder with ACLs")
	}
	testkit.Check(t, unix.Setxattr(host.Path("listed"), access, aclFor(7), 0))
	for name, want := range map[string][]byte{"plain": nil, "listed": aclFor(7)} {
		host.Converge("file.managed", "name", host.Path(name), "contents", "b")
		host.Converge("file.comment", "name", host.Path(name), "regex", "^b")
		for _, name := range []string{name, name + ".bak"} {
			acl := make([]byte, 256)
			size, _ := unix.Getxattr(host.Path(name), access, acl)
			if got := acl[:max(size, 0)]; string(got) != string(want) {
				t.Errorf("%s has the ACL %x, want %x", name, got, want)
			}
		}
	}
}

func TestDeclaredAttributesAreLifted(t *testing.T) {
	testkit.NeedRoot(t)
	testkit.NeedProgram(t, "chattr")
	host := newHost(t, tree{"f": ""})
	path := host.Path("f")
	if exec.Command("chattr", "+i", path).Run() != nil {
		testkit.Missing(t, "a temporary folder with immutable files")
	}
	defer func() { testkit.Check(t, exec.Command("chattr", "-ia", path).Run()) }()
	want := func(letters string) {
		t.Helper()
		if have := testkit.Must(readAttributes(t.Context(), path)); len(attributeChanges(have, letters)) > 0 {
			t.Errorf("the attributes are %q, want %q", have, letters)
		}
	}
	host.Converge("file.managed", "name", path, "contents", "one", "attrs", "i")
	want("i")
	host.Converge("file.managed", "name", path, "contents", "one", "mode", 600, "attrs", "i")
	host.Converge("file.managed", "name", path, "attrs", "id")
	want("id")
	host.Fails("check_cmd", "file.managed", "name", path, "contents", "two", "attrs", "id", "check_cmd", "false")
	host.Fails("not permitted", "file.managed", "name", path, "contents", "two")
	want("id")
	host.Converge("file.managed", "name", path, "contents", "two", "attrs", "a")
	host.Converge("file.managed", "name", path, "contents", "three", "attrs", "a")
	host.Converge("file.append", "name", path, "text", "four")
	want("a")
	host.Want("f", "three\nfour\n")
}

func TestAnUnreadableDirectoryIsNoMissingFile(t *testing.T) {
	host := newHost(t, tree{"shut/d/f": "a=1\n", "link": "-> shut/d"})
	testkit.Check(t, os.Chmod(filepath.Dir(host.Dir), 0o755))
	testkit.Check(t, os.Chmod(host.Path("shut"), 0))
	defer func() { testkit.Check(t, os.Chmod(host.Path("shut"), 0o755)) }()
	if os.Geteuid() == 0 {
		// For this thread only, and with it go root's rights over files.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		testkit.Check(t, unix.Setfsuid(65534))
		defer func() { testkit.Check(t, unix.Setfsuid(0)) }()
	}
	for _, line := range []string{
		"file.file_exists @/shut/d/f", "file.directory_exists @/shut/d", "file.is_link @/shut/d/f", "file.is_hardlink @/shut/d/f", "file.access @/shut/d/f f",
		"file.path_exists_glob @/shut/d/f", "file.path_exists_glob @/shut/*", "file.path_exists_glob @/s*/d", "file.find @", "file.find @/shut/d", "file.list_files @", "file.list_files @/shut/d",
		"file.is_empty @/shut/d/f", "file.is_text_file @/shut/d/f", "file.is_bin_file @/shut/d/f", "file.get_mode @/link", "file.remove @/shut/d/f",
		"file.contains @/shut/d/f a", "file.contains_regex @/shut/d/f a", "file.search @/shut/d/f a ignore_if_missing=True", "file.replace @/shut/d/f a b ignore_if_missing=True",
	} {
		if got := call(t, host, line); !strings.Contains(got, "permission denied") {
			t.Errorf("%s gave %q", line, got)
		}
	}
	dir := host.Path("shut/d")
	for _, c := range []struct {
		function, name string
		args           args
	}{
		{"file.managed", dir + "/f", args{"create", false}}, {"file.serialize", dir + "/f", args{"create", false, "dataset", 1}},
		{"file.absent", dir + "/f", nil}, {"file.missing", dir + "/f", nil}, {"file.exists", dir + "/f", nil}, {"file.touch", dir + "/f", nil},
		{"file.keyvalue", dir + "/f", args{"key", "a", "value", 2, "ignore_if_missing", true}}, {"file.decode", dir + "/f", args{"encoded_data", "aGk="}},
		{"file.patch", dir + "/f", args{"source", "salt://patch"}}, {"file.rename", host.Path("new"), args{"source", dir}},
		{"file.tidied", dir, nil}, {"file.recurse", dir, args{"source", "salt://kit"}}, {"file.directory", host.Path("link"), args{"backupname", "old"}},
	} {
		bound, _, err := state.Lookup(c.function).Bind(mapOf(append(c.args, "name", c.name)))
		testkit.Check(t, err)
		for _, dry := range []bool{true, false} {
			host.Env.Test = dry
			if result := state.CarryOut(t.Context(), host.Env, bound); result.Outcome != state.Failed || !strings.Contains(result.Comment, "permission denied") {
				t.Errorf("%s (test=%t) gave %+v", c.function, dry, result)
			}
		}
	}
}
