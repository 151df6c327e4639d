package iptables

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestOnTheKernel(t *testing.T) {
	testkit.NeedProgram(t, "iptables")
	if !testkit.Isolate(t) {
		return
	}
	h := statetest.New(t)
	saved := h.Path("etc/rules")
	ssh := []any{"name", "ssh", "chain", "web", "protocol", "tcp", "dport", 22, "jump", "ACCEPT"}
	jump := []any{"name", "jump", "chain", "INPUT", "jump", "web"}
	h.Fails("no chain web", "iptables.append", ssh...)
	h.Unchanged("iptables.delete", jump...)
	h.Converge("iptables.chain_present", "name", "web")
	h.Fails("unknown option", "iptables.append", append(ssh, "dprot", 1)...)
	h.Converge("iptables.append", ssh...)
	h.Converge("iptables.insert", "name", "first", "chain", "web", "position", -1, "source", "! 10.0.0.0/8", "jump", "DROP")
	h.Converge("iptables.append", "name", "list", "rules", []any{data.NewMap(jump...), data.NewMap(jump...)})
	h.Converge("iptables.set_policy", "name", "closed", "chain", "FORWARD", "policy", "DROP")
	h.Converge("iptables.append", append(ssh, "save", saved)...)
	want := "*filter\n:INPUT ACCEPT\n:FORWARD DROP\n:OUTPUT ACCEPT\n:web -\n-A INPUT -j web\n" +
		"-A web ! -s 10.0.0.0/8 -j DROP\n-A web -p tcp -m tcp --dport 22 -j ACCEPT\nCOMMIT\n"
	if diff := cmp.Diff(want, essence(h.Read("etc/rules"))); diff != "" {
		t.Errorf("saved rules (-want +got):\n%s", diff)
	}
	h.Fails("one line", "iptables.append", append(ssh, "comment", "two\nlines")...)
	h.Change("iptables.delete", "name", "by place", "chain", "web", "position", 1, "save", saved)
	h.Fails("still leads", "iptables.chain_absent", "name", "web")
	h.Converge("iptables.delete", jump...)
	h.Converge("iptables.chain_absent", "name", "web")
	h.Converge("iptables.append", "name", "six", "family", "ipv6", "chain", "INPUT", "source", "::1", "jump", "ACCEPT")
	h.Unchanged("iptables.flush", "name", "four")
	h.Converge("iptables.flush", "name", "six", "family", "ipv6")
}

func TestFunctions(t *testing.T) {
	testkit.NeedProgram(t, "iptables")
	if !testkit.Isolate(t) {
		return
	}
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Env.Grains.Set("os_family", "Debian")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "iptables.new_chain", Args: arg.Of("filter", "web"), Want: "True"},
		{Function: "iptables.check_chain", Args: arg.Of("filter", "web"), Want: "True"},
		{Function: "iptables.append", Args: arg.Of("filter", "web", "-p tcp -j ACCEPT"), Want: "True"},
		{Function: "iptables.append", Args: arg.Of("filter", "web", "-p tcp -j ACCEPT"), Want: "False"},
		{Function: "iptables.insert", Args: arg.Of("filter", "web", 1, "-p udp -j DROP"), Want: ""},
		{Function: "iptables.insert", Args: arg.Of("filter", "web", 1, "-p icmp -j DROP"), Want: ""},
		{Function: "iptables.delete", Args: arg.Of("filter", "web", 1), Want: ""},
		{Function: "iptables.check", Args: arg.Of("filter", "web", "-p icmp -j DROP"), Want: "False"},
		{Function: "iptables.check", Args: arg.Of("filter", "web", "-p udp -j DROP"), Want: "True"},
		{Function: "iptables.set_policy", Args: arg.Of("filter", "FORWARD", "DROP"), Want: ""},
		{Function: "iptables.get_policy", Args: arg.Of("filter", "FORWARD"), Want: "DROP"},
		{Function: "iptables.save", Want: "Saved to " + h.Path("etc/iptables/rules.v4")},
		{Function: "iptables.flush", Want: ""},
		{Function: "iptables.delete_chain", Args: arg.Of("filter", "web"), Want: "True"},
		{Function: "iptables.check_chain", Args: arg.Of("filter", "web"), Want: "False"},
	})
	want := "*filter\n:INPUT ACCEPT\n:FORWARD DROP\n:OUTPUT ACCEPT\n:web -\n-A web -p udp -j DROP\n-A web -p tcp -j ACCEPT\nCOMMIT\n"
	if diff := cmp.Diff(want, essence(h.Read("etc/iptables/rules.v4"))); diff != "" {
		t.Errorf("saved rules (-want +got):\n%s", diff)
	}
}
