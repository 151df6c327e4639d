package network

import (
	"net"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestRoutes(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Env.Grains.Set("fqdns", []string{"a.example"})
	h.Write("proc/net/route", "Iface Destination Gateway Flags RefCnt Use Metric Mask\neth0 00000000 010200C0 0003 0 0 0 00000000\ntun0 00000000 00000000 0001 0 0 0 00000080\n")
	h.Write("proc/net/ipv6_route", strings.ReplaceAll("Z00 00 Z00 00 Z01 400 2 0 00000003 eth0\nZ00 00 Z00 00 Z00 ffffffff 1 0 00200200 lo\n", "Z", strings.Repeat("0", 30)))
	h.Write("proc/net/arp", "IP address HW type Flags HW address Mask Device\n192.0.2.1 0x1 0x2 02:00:00:00:00:01 * eth0\n192.0.2.9 0x1 0x0 00:00:00:00:00:00 * eth0\n")
	testkit.StandIn(t, "ip", `echo "$3 via 192.0.2.1 dev eth0 src 192.0.2.2 uid 0"`)
	const four = "{'addr_family': 'inet', 'destination': '0.0.0.0', 'gateway': '192.0.2.1', 'netmask': '0.0.0.0', 'flags': 'UG', 'interface': 'eth0'}"
	const six = "{'addr_family': 'inet6', 'destination': '::/0', 'gateway': '::1', 'netmask': '', 'flags': 'UG', 'interface': 'eth0'}"
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "network.default_route", Want: "[" + four + ", " + six + "]"},
		{Function: "network.routes", Args: arg.Of("inet6"), Want: "[" + six + "]"},
		{Function: "network.routes", Args: arg.Of("ipv4"), WantErr: "inet or inet6"},
		{Function: "network.get_route", Args: arg.Of("198.51.100.1"), Want: "{'destination': '198.51.100.1', 'gateway': '192.0.2.1', 'interface': 'eth0', 'source': '192.0.2.2'}"},
		{Function: "network.arp", Want: "{'02:00:00:00:00:01': '192.0.2.1'}"},
		{Function: "network.fqdns", Want: "{'fqdns': ['a.example']}"},
		{Function: "network.ip_networks", Args: arg.Of("lo*", true), Want: "['127.0.0.0/8']"},
		{Function: "network.ip_networks6", Args: arg.Of("lo"), Want: "[]"},
	})
}

func TestConnect(t *testing.T) {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	call := arg.Of("127.0.0.1", listener.Addr().(*net.TCPAddr).Port)
	for _, want := range []bool{true, false} {
		if got := testkit.Must(statetest.New(t).Env.Call(t.Context(), "network.connect", call)).(*data.Map); got.Get("result") != want {
			t.Errorf("got %s, want %v", got, want)
		}
		_ = listener.Close()
	}
}
