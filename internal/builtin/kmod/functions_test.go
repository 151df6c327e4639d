package kmod

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestLoadAndUnload(t *testing.T) {
	h := statetest.New(t)
	root = h.Dir
	h.Env.Grains.Set("kernelrelease", "6.1")
	h.Write("lib/modules/6.1/modules.dep", "kernel/br-filter.ko.xz: kernel/bridge.ko.xz\nkernel/bridge.ko.xz:\n")
	h.Write("lib/modules/6.1/modules.builtin", "kernel/ext4.ko\n")
	h.Write("proc/modules", "")
	h.Write("etc/modules", "loop\n# br-filter\n")
	for name, table := range map[string]string{"modprobe": `br_filter 1 0 - Live 0x0\nbridge 1 1 br_filter, Live 0x0\n`, "rmmod": `bridge 1 0 - Live 0x0\n`} {
		testkit.StandIn(t, name, "printf '"+table+"' >'"+h.Path("proc/modules")+"'")
	}
	for _, c := range []struct {
		change   Change
		reported []data.Value
		list     string
	}{
		{Change{Names: []Name{"br-filter"}, Load: true, Persist: true}, []data.Value{"br-filter", "br_filter", "bridge"}, "loop\nbr-filter\n"},
		{Change{Names: []Name{"br_filter"}, Persist: true, Comment: true}, []data.Value{"br_filter"}, "loop\n#br-filter\n"},
	} {
		reported, err := c.change.do(t.Context(), h.Env)
		if diff := cmp.Diff(c.reported, reported); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
		h.Want("etc/modules", c.list)
		if again, err := c.change.Plan(h.Env); err != nil || !again.Empty() {
			t.Errorf("%v has more to do: %v", c.change, err)
		}
	}
	for _, refused := range []Change{{Names: []Name{"ext4"}}, {Names: []Name{"bridge", "nowhere"}, Load: true}} {
		if _, err := refused.Plan(h.Env); err == nil {
			t.Errorf("%v is accepted", refused)
		}
	}
}
