package mount

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestLacking(t *testing.T) {
	m := parseMounts(`36 35 0:5 / /mnt/a\040b rw,nosuid,relatime shared:1 - tmpfs none rw,size=1048576k,mode=750,subvol=/@` + "\n")[0]
	if m.Point != "/mnt/a b" {
		t.Errorf("the mount point is %q", m.Point)
	}
	for wanted, want := range map[string]Options{
		"defaults,size=1G,mode=0750,exec,uid=0,nofail,x-systemd.automount,secret=k,subvol=@": nil,
		"size=2g,ro,suid,nosuid,mode=1777":                                                   {"size=2g", "ro", "suid", "mode=1777"},
		`context="a,b"`:                                                                      {`context="a,b"`},
	} {
		if diff := cmp.Diff(want, (comparison{}).Lacking(m, splitOptions(wanted))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", wanted, diff)
		}
	}
}

func TestDiffHidesPasswords(t *testing.T) {
	const kept = "//a/b /b cifs password=hunter2,ro 0 0\n"
	if diff := (Edit{Before: kept, After: kept + "//a/c /c cifs ro,pass=hunter3 0 0\n"}).Diff(); strings.Contains(diff, "hunter") || !strings.Contains(diff, "+//a/c") {
		t.Error(diff)
	}
}

func TestPasswordStaysOutOfArgv(t *testing.T) {
	testkit.StandIn(t, "mount", `echo "$PASSWD: $*"; exit 1`)
	err := entry{Point: "/share", Options: Options{"ro", "password=hunter2"}}.Mount(t.Context(), "")
	if err == nil || !strings.HasSuffix(err.Error(), "hunter2: -o ro /share") {
		t.Errorf("got %v", err)
	}
}

func TestWith(t *testing.T) {
	const before = "# note\n/dev/a /a/ ext4 ro,noatime 0 2\ntmpfs /t tmpfs defaults"
	table := Table{Config: statetest.New(t).Write("fstab", before)}
	for want, e := range map[string]entry{
		before: {"/dev/a", "/a", "ext4", Options{"noatime", "ro"}, 0, 2},
		"# note\n/dev/a\t\t/b\text4\tdefaults\t0 0\ntmpfs /t tmpfs defaults": {Device: "/dev/a", Point: "/b", Type: "ext4"},
		before + "\ntmpfs\t\t/u\\040v\ttmpfs\tdefaults\t0 0\n":               {Device: "tmpfs", Point: "/u v", Type: "tmpfs"},
	} {
		edit, err := table.With(e, false)
		if diff := cmp.Diff(want, edit.After); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}
