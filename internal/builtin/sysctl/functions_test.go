package sysctl

import (
	"os"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestSetting(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Write("proc/sys/net/eth0.7/range", "1\t2\n")
	h.Write("conf", "# net.eth0/7.range = 0\nnet.eth0/7.range=3   4\nother = 1\nnet.eth0/7.range = 9")
	set := func(name string, value any) []any {
		return []any{"name", name, "value", value, "config", h.Path("conf")}
	}

	h.Converge("sysctl.present", set("net.eth0/7.range", "3 4")...)
	h.Want("proc/sys/net/eth0.7/range", "3 4\n")
	h.Want("conf", "# net.eth0/7.range = 0\nnet.eth0/7.range=3   4\nother = 1\nnet.eth0/7.range = 3 4\n")
	if err := os.Chmod(h.Write("proc/sys/vm/drop", ""), 0o200); err != nil || !key("vm.drop").writeOnly(h.Env) || key("net.eth0/7.range").writeOnly(h.Env) {
		t.Errorf("only a parameter that nobody may read is write-only (%v)", err)
	}
	if err := os.Remove(h.Path("proc/sys/vm/drop")); err != nil {
		t.Fatal(err)
	}
	h.Fails("no parameter", "sysctl.present", set("net.none", 1)...)
	h.Fails("one line", "sysctl.present", set("net.eth0/7.range", "1\nother = 2")...)
	h.Fails("kernel parameter", "sysctl.present", set("net/../../conf", 1)...)
}

func TestFunctions(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Write("proc/sys/vm/swappiness", "60\n")
	h.Write("run/systemd/system/", "")
	config := h.Write("etc/sysctl.d/99-salt.conf", "vm/swappiness = 1\n")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "sysctl.default_config", Want: config},
		{Function: "sysctl.assign", Args: arg.Of("vm.swappiness", 30), Want: "{'vm.swappiness': '30'}"},
		{Function: "sysctl.get", Args: arg.Of("vm.swappiness"), Want: "30"},
		{Function: "sysctl.persist", Args: arg.Of("vm.swappiness", 10), Want: "Updated"},
		{Function: "sysctl.persist", Args: arg.Of("vm.swappiness", 10), Want: "Already set"},
		{Function: "sysctl.show", Want: "{'vm.swappiness': '10'}"},
		{Function: "sysctl.show", Args: arg.Of(config), Want: "{'vm.swappiness': '10'}"},
	})
}

// These parameters belong to the test's own network.
func TestValuesThatTheKernelRespells(t *testing.T) {
	if !testkit.Isolate(t) {
		return
	}
	h := statetest.New(t)
	for name, value := range map[string]string{
		"net.ipv4.ip_default_ttl": "0x20", "net.ipv4.tcp_rmem": "8192 16384", "net.ipv4.ip_local_reserved_ports": "90,81,80,82-85", "net.ipv4.route.flush": "1",
	} {
		h.Converge("sysctl.present", "name", name, "value", value, "config", h.Path("conf"))
	}
	for _, pair := range [][2]string{{"1 2 3", "1 3"}, {"1", "1 2"}, {"80-82", "80,82"}, {"80", ""}, {"10", "010"}} {
		if shows(pair[0], pair[1]) {
			t.Errorf("%q is taken for %q", pair[0], pair[1])
		}
	}
}
