package mount

import (
	"runtime"
	"testing"

	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFstab(t *testing.T) {
	h := statetest.New(t)
	testkit.StandIn(t, "blkid", "echo 1234")
	line := []any{"name", "/dev/a", "fs_file", "/a b/", "mount_by", "uuid", "config", h.Path("fstab")}
	h.Unchanged("mount.fstab_absent", line...)
	h.Write("fstab", "# kept\n")
	h.Converge("mount.fstab_present", append(line, "fs_vfstype", "ext4", "mount", false)...)
	h.Want("fstab", "# kept\nUUID=1234\t\t/a\\040b\text4\tdefaults\t0 0\n")
	h.Converge("mount.fstab_absent", line...)
	h.Want("fstab", "# kept\n")
}

func TestFailedLookUpIsNotAnotherDevice(t *testing.T) {
	h := statetest.New(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lists its mounts in /proc")
	}
	testkit.StandIn(t, "umount", "exit 1")
	testkit.StandIn(t, "blkid", `case $* in *UUID=gone) exit 2 ;; esac; exit 4`)
	h.Unchanged("mount.unmounted", "name", "/proc", "device", "UUID=gone")
	h.Fails("blkid", "mount.unmounted", "name", "/proc", "device", "UUID=unknown")
}
