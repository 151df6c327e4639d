package ssh

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/test/testkit"
)

// readableBy999 is the ACL u::rw,u:999:r,g::-,m::r,o::- as the kernel stores it.
const readableBy999 = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xe7\x03\x00\x00" +
	"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"

func TestKeepsTheACLAndWhereItIsSafeTheInode(t *testing.T) {
	testkit.NeedRoot(t)
	t.Setenv("XSSH_STATE_DIR", t.TempDir())
	const user, access = 4321, "system.posix_acl_access"
	for name, c := range map[string]struct {
		uid             int
		acl             string
		linked, inPlace bool
	}{
		"the user's own":      {user, readableBy999, false, true},
		"root's":              {0, readableBy999, false, false},
		"root's, with none":   {0, "", false, false},
		"a link to root's":    {0, readableBy999, true, false},
		"a link to their own": {user, readableBy999, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir() + "/home"
			keys, other := home+"/.ssh/keys", home+"-other"
			testkit.Write(t, keys, "a long old key\n", 0o640)
			testkit.Check(t, os.Chown(home, user, user))
			testkit.Check(t, os.Chown(keys, c.uid, c.uid))
			if err := unix.Setxattr(home+"/.ssh", "system.posix_acl_default", []byte(readableBy999), 0); err != nil {
				t.Skip("the filesystem has no ACLs: ", err)
			}
			if c.acl != "" {
				testkit.Check(t, unix.Setxattr(keys, access, []byte(c.acl), 0))
			}
			if c.linked {
				testkit.Check(t, os.Link(keys, other))
			}
			before := testkit.Must(os.Stat(keys))
			testkit.Check(t, File{keys, account.User{UID: user, GID: user}}.Write(t.Context(), "new\n"))
			after, acl := testkit.Must(os.Stat(keys)), make([]byte, 200)
			size, _ := unix.Getxattr(keys, access, acl)
			if acl = acl[:max(size, 0)]; string(acl) != c.acl || after.Mode() != 0o640 || os.SameFile(before, after) != c.inPlace {
				t.Errorf("the ACL is %q and the mode %v; the same inode: %t", acl, after.Mode(), os.SameFile(before, after))
			}
			if text := string(testkit.Must(os.ReadFile(keys))); text != "new\n" {
				t.Errorf("it holds %q", text)
			}
			if text, err := os.ReadFile(other); err == nil && string(text) != "a long old key\n" {
				t.Error("it was written through the link")
			}
		})
	}
}
