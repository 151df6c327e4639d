package mount

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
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
		if diff := cmp.Diff(want, (comparison{}).Lacking(new(module.Env), m, splitOptions(wanted))); diff != "" {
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

func TestOtherSecretsStayOutOfArgvWhereTheHelperCanTakeThem(t *testing.T) {
	testkit.StandIn(t, "mount", `echo "[$PASSWD2$(cat)] $*"; exit 1`)
	for _, c := range []struct{ fstype, option, helper, want string }{
		{"cifs", "password2=next", "# PASSWD2", "[next] -o ro -t"},
		{"cifs", "password2=next", "# old", "[] -o ro,password2=next -t"},
		{"ceph", "secret=AQD9==", "# secretfile", "[AQD9==] -o ro,secretfile=/dev/stdin -t"},
	} {
		testkit.StandIn(t, "mount."+c.fstype, c.helper)
		testkit.WantError(t, entry{Point: "/share", Type: c.fstype, Options: Options{"ro", c.option}}.Mount(t.Context(), ""), c.want)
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

func TestTables(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Write("etc/fstab", "# kept\n")
	h.Write("proc/self/mountinfo", "36 35 0:5 / /run rw,nosuid - tmpfs none rw,mode=755\n")
	h.Write("proc/swaps", "Filename Type Size Used Priority\n")
	swap := h.Write("swap", "")
	testkit.StandIn(t, "swapon", `echo "$1 file 64 0 -2" >>`+h.Path("proc/swaps"))
	h.Converge("mount.swap", "name", swap)
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "mount.active", Want: "{'/run': {'device': 'none', 'alt_device': 'none', 'fstype': 'tmpfs', 'opts': ['rw', 'nosuid', 'mode=755']}}"},
		{Function: "mount.swaps", Want: "{'" + swap + "': {'type': 'file', 'size': '64', 'used': '0', 'priority': '-2'}}"},
		{Function: "mount.set_fstab", Args: arg.Of("/a", "/dev/a", "ext4"), Want: "new"},
		{Function: "mount.set_fstab", Args: arg.Of("/a", "/dev/a", "ext4", "ro"), Want: "change"},
		{Function: "mount.set_fstab", Args: arg.Of("/a", "/dev/a", "ext4", "ro"), Want: "present"},
		{Function: "mount.set_fstab", Args: arg.Of("/b\u00a0c", "tmpfs", "tmpfs"), Want: "new"},
		{Function: "mount.set_fstab", Args: arg.Of("/b\u00a0c", "tmpfs", "tmpfs"), Want: "present"},
		{Function: "mount.set_fstab", Args: arg.Of("/a", "/dev/a", "ext4", "ro\nrw"), WantErr: "one line"},
		{Function: "mount.rm_fstab", Args: arg.Of("none"), Want: "True"},
		{Function: "mount.rm_fstab", Args: arg.Of("/b\u00a0c"), Want: "True"},
		{Function: "mount.fstab", Want: "{'/a': {'device': '/dev/a', 'fstype': 'ext4', 'opts': ['ro'], 'dump': '0', 'pass': '0'}}"},
	})
	h.Want("etc/fstab", "# kept\n/dev/a\t\t/a\text4\tro\t0 0\n")
}
