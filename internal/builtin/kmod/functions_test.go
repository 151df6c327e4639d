package kmod

import (
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestLoadAndUnload(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Env.Grains.Set("kernelrelease", "6.1")
	h.Write("lib/modules/6.1/modules.dep", "kernel/br-filter.ko.xz: kernel/bridge.ko.xz\nkernel/bridge.ko.xz:\n")
	h.Write("lib/modules/6.1/modules.builtin", "kernel/ext4.ko\n")
	h.Write("proc/modules", "")
	h.Write("etc/modules", "loop\n# br-filter\n")
	for name, table := range map[string]string{"modprobe": `br_filter 1 0 - Live 0x0\nbridge 1 1 br_filter, Live 0x0\n`, "rmmod": `bridge 1 0 - Live 0x0\n`} {
		testkit.StandIn(t, name, "printf '"+table+"' >'"+h.Path("proc/modules")+"'")
	}
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "kmod.available", Want: "['br_filter', 'bridge', 'ext4']"},
		{Function: "kmod.check_available", Args: arg.Of("br-filter"), Want: "True"},
		{Function: "kmod.load", Args: arg.Of("br-filter", true), Want: "['br-filter', 'br_filter', 'bridge']"},
		{Function: "kmod.load", Args: arg.Of("br-filter", true), Want: "[]"},
		{Function: "kmod.is_loaded", Args: arg.Of("br-filter"), Want: "True"},
		{Function: "kmod.mod_list", Args: arg.Of(true), Want: "['br-filter', 'loop']"},
		{Function: "kmod.remove", Args: arg.Of("br_filter", true), Want: "['br_filter']"},
		{Function: "kmod.mod_list", Want: "['bridge']"},
	})
	h.Want("etc/modules", "loop\n#br-filter\n")
	h.Converge("kmod.present", "name", "both", "mods", []string{"br-filter", "ext4"}, "persist", true)
	h.Converge("kmod.absent", "name", "br-filter", "persist", true, "comment", false)
	h.Want("etc/modules", "loop\next4\n")
	h.Fails("built into", "kmod.absent", "name", "ext4")
	h.Fails("no module nowhere", "kmod.present", "name", "nowhere")
	h.Fails("name of a kernel module", "kmod.present", "name", "bridge\nloop", "persist", true)

	h.Write("proc/modules", "")
	testkit.StandIn(t, "modprobe", "echo bridge >'"+h.Path("proc/modules")+"'; exit 1")
	if got := h.Apply("kmod.present", "name", "br-filter"); got.Outcome != state.Failed || got.Changes.String() != "{'bridge': 'loaded'}" {
		t.Errorf("a load that failed half way gave %+v", got)
	}
}
