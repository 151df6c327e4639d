package mount

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestUnmountedLeavesNoMount(t *testing.T) {
	if !testkit.Isolate(t, "/mnt/") {
		return
	}
	h := statetest.New(t)
	const stack = "findmnt -rno SOURCE /mnt/a | xargs"
	testkit.Run(t, "sh", "-c", "mkdir /mnt/a /mnt/source; for name in one two two; do mount -t tmpfs $name /mnt/a; done")
	h.Fails("under two", "mount.unmounted", "name", "/mnt/a", "device", "one")
	h.Unchanged("mount.unmounted", "name", "/mnt/a", "device", "three")
	h.Converge("mount.unmounted", "name", "/mnt/a", "device", "two")
	testkit.WantOutput(t, stack, "one")

	testkit.Run(t, "sh", "-c", "mount --bind /mnt/source /mnt/a; mount -t tmpfs top /mnt/a")
	h.Fails("under top", "mount.unmounted", "name", "/mnt/a", "device", "/mnt/source")
	h.Converge("mount.unmounted", "name", "/mnt/a")
	testkit.WantOutput(t, stack, "")
}

func TestMountedLooksAgain(t *testing.T) {
	if !testkit.Isolate(t, "/mnt/") {
		return
	}
	h := statetest.New(t)
	with := func(options string) []any {
		return []any{"name", "/mnt/a", "device", "one", "fstype", "tmpfs", "mkmnt", true, "opts", options, "config", h.Path("fstab")}
	}
	h.Write("fstab", "")
	h.Converge("mount.mounted", with("size=1m,noexec,mode=750,nofail")...)
	h.Converge("mount.mounted", with("size=2m,mode=750")...)
	h.Fails("one line", "mount.mounted", with("ro\nnoexec")...)
	// The kernel takes this option and never shows it.
	if got := h.Change("mount.mounted", with("size=2m,mode=750,silent")...); len(got.Warnings) == 0 {
		t.Error("no warning that it will remount on every run")
	}
	// A remount of tmpfs ignores the mode.
	if got := h.Apply("mount.mounted", with("size=2m,mode=700")...); got.Outcome != state.Failed || !strings.Contains(got.Comment, "mode=700") || !got.Changes.Has("persist") {
		t.Errorf("got %+v", got)
	}

	testkit.Run(t, "mount", "-t", "tmpfs", "other", "/mnt/a")
	testkit.StandIn(t, "mount", "exit 0") // as with nofail and no device
	if got := h.Apply("mount.mounted", "name", "/mnt/a", "device", "new", "fstype", "tmpfs", "persist", false); got.Outcome != state.Failed || !got.Changes.Has("umount") {
		t.Errorf("the mount underneath was taken for the new one: %+v", got)
	}
}

func TestMountFunctions(t *testing.T) {
	if !testkit.Isolate(t, "/mnt/") {
		return
	}
	h := statetest.New(t)
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "mount.mount", Args: arg.Of("/mnt/a", "one", true, "tmpfs", "size=1m"), Want: "True"},
		{Function: "mount.is_mounted", Args: arg.Of("/mnt/a"), Want: "True"},
		{Function: "mount.remount", Args: arg.Of("/mnt/a", "one", false, "tmpfs", "ro"), Want: "True"},
		{Function: "mount.umount", Args: arg.Of("/mnt/a", "two"), WantErr: "holds another device, one"},
	})
	testkit.WantOutput(t, "findmnt -no SOURCE,VFS-OPTIONS /mnt/a | cut -d, -f1 | xargs", "one ro")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "mount.umount", Args: arg.Of("/mnt/a"), Want: "True"},
		{Function: "mount.is_mounted", Args: arg.Of("/mnt/a"), Want: "False"},
	})
}
