package network

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFunctions(t *testing.T) {
	for _, c := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"network.calc_net", arg.Of("172.17.0.5", "255.255.255.240"), "'172.17.0.0/28'"},
		{"network.calc_net", arg.Of("2001:db8::5/64"), "'2001:db8::/64'"},
		{"network.convert_cidr", arg.Of("172.31.9.0/16"), "{'network': '172.31.0.0', 'netmask': '255.255.0.0', 'broadcast': '172.31.255.255'}"},
		{"network.ip_in_subnet", arg.Of("172.17.0.4", "172.16.0.0/12"), "True"},
		{"network.ip_in_subnet", arg.Of("172.17.0.4", "172.17.0.4/12"), "False"},
		{"network.is_private", arg.Of("10.0.0.3"), "True"},
		{"network.is_loopback", arg.Of("::1"), "True"},
		{"network.is_private", arg.Of("ten"), "not an IP address"},
		{"network.reverse_ip", arg.Of("172.17.0.4"), "'4.0.17.172.in-addr.arpa'"},
		{"network.ip_addrs", arg.Of("lo*", true, "127.0.0.1/32"), "['127.0.0.1']"},
		{"network.ip_addrs", arg.Of("lo*", false, "127.0.0.0/8"), "[]"},
		{"network.interfaces", arg.Of(), "{'address': '127.0.0.1', 'netmask': '255.0.0.0', 'broadcast': None, 'label': 'lo"},
		{"network.interface_ip", arg.Of("nothing0"), "there is no interface"},
		{"dnsutil.A", arg.Of("localhost"), "'127.0.0.1'"},
	} {
		value, err := module.NewEnv(data.Target{}).Call(t.Context(), c.function, c.args)
		got := data.Repr(value)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s%v gives %s", c.function, c.args.Positional, got)
		}
	}
}

func TestThisHost(t *testing.T) {
	env := module.NewEnv(data.Target{Grains: data.NewMap("fqdn", "web1.example.test")})
	moduletest.CheckIn(t, env, []moduletest.Case{
		{Function: "network.get_fqdn", Want: "web1.example.test"},
		{Function: "network.get_hostname", Want: testkit.Must(os.Hostname())},
		{Function: "network.hw_addr", Args: arg.Of("lo"), Want: "00:00:00:00:00:00"},
		{Function: "network.hwaddr", Args: arg.Of("lo"), Want: "00:00:00:00:00:00"},
		{Function: "network.interface", Args: arg.Of("lo"), Want: "[{'address': '127.0.0.1', 'netmask': '255.0.0.0', 'broadcast': None, 'label': 'lo'}]"},
		{Function: "network.interface_ip", Args: arg.Of("lo"), Want: "127.0.0.1"},
		{Function: "network.ipaddrs", Args: arg.Of("lo", true), Want: "['127.0.0.1']"},
		{Function: "network.in_subnet", Args: arg.Of("127.0.0.0/8"), Want: "False"},
		{Function: "network.subnets", Args: arg.Of("lo"), Want: "[]"},
	})
	lists := func(function string, args arg.List, text string) bool {
		items, _ := data.Items(testkit.Must(env.Call(t.Context(), function, args)))
		return slices.Contains(items, data.Value(text))
	}
	for _, address := range testkit.Must(net.InterfaceAddrs()) {
		ip, network, _ := net.ParseCIDR(address.String())
		v6, outer := ip.To4() == nil, !ip.IsLoopback()
		if lists("network.ip_addrs6", arg.Of(nil, true), ip.String()) != v6 || lists("network.ipaddrs6", arg.Of(), ip.String()) != (v6 && outer) {
			t.Errorf("%s is wrongly listed or left out", ip)
		}
		if lists("network.subnets", arg.Of(), network.String()) != (!v6 && outer) || lists("network.subnets6", arg.Of(), network.String()) != (v6 && outer) {
			t.Errorf("%s is wrongly listed or left out", network)
		}
		if inside, err := env.Call(t.Context(), "network.in_subnet", arg.Of(network.String())); inside != outer {
			t.Errorf("in %s: got %v, %v", network, inside, err)
		}
	}
}

// nameserver returns the address of a server that knows www, and long only over TCP.
func nameserver(t *testing.T) string {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	conn := testkit.Must(net.ListenPacket("udp", listener.Addr().String()))
	t.Cleanup(func() { _, _ = conn.Close(), listener.Close() })
	go func() {
		stream, err := listener.Accept()
		if err != nil {
			return
		}
		defer stream.Close()
		query := make([]byte, 512)
		n, _ := stream.Read(query)
		reply := slices.Concat(query[2:4], []byte{0x81, 0x80, 0, 1, 0, 1}, query[10:n], []byte{0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 192, 0, 2, 8})
		_, _ = stream.Write(append([]byte{0, byte(len(reply))}, reply...))
	}()
	go func() {
		const header, typeAAAA = 12, 28
		query := make([]byte, 512)
		for {
			_, from, err := conn.ReadFrom(query)
			if err != nil {
				return
			}
			end := header + slices.Index(query[header:], 0) + 5                                              // after the name, its type and its class
			reply := slices.Concat(query[:2], []byte{0x81, 0x83, 0, 1, 0, 0, 0, 0, 0, 0}, query[header:end]) // no such name
			if strings.HasPrefix(string(query[header:]), "\x03www") {
				address := net.ParseIP("192.0.2.7").To4()
				if query[end-3] == typeAAAA {
					address = net.ParseIP("2001:db8::7")
				}
				reply[3], reply[7] = 0x80, 1 // no error, and one answer
				reply = slices.Concat(reply, []byte{0xc0, header}, query[end-4:end], []byte{0, 0, 0, 60, 0, byte(len(address))}, address)
			}
			if strings.HasPrefix(string(query[header:]), "\x07refused") {
				reply[3] = 0x85
			}
			if strings.HasPrefix(string(query[header:]), "\x04long") {
				reply[2], reply[3] = 0x83, 0x80 // cut short
			}
			_, _ = conn.WriteTo(reply, from)
		}
	}()
	return conn.LocalAddr().String()
}

func TestLookups(t *testing.T) {
	server := nameserver(t)
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	moduletest.Check(t, []moduletest.Case{
		{Function: "dig.A", Args: arg.Of("www.example.test.", server), Want: "['192.0.2.7']"},
		{Function: "dig.A", Args: arg.Of("none.example.test.", server), Want: "[]"},
		{Function: "dig.A", Args: arg.Of("localhost", server), Want: "[]"},
		{Function: "dig.A", Args: arg.Of("refused", server), WantErr: "Refused"},
		{Function: "dig.A", Args: arg.Of("long", server), Want: "['192.0.2.8']"},
		{Function: "dig.AAAA", Args: arg.Of("www.example.test.", server), Want: "['2001:db8::7']"},
		{Function: "dnsutil.A", Args: arg.Of("www.example.test.", server), Want: "['192.0.2.7']"},
		{Function: "dnsutil.AAAA", Args: arg.Of("www.example.test.", server), Want: "['2001:db8::7']"},
		{Function: "network.dns_check", Args: arg.Of("127.0.0.1", listener.Addr().(*net.TCPAddr).Port), Want: "127.0.0.1"},
	})
}

func TestSerialIsKeptInAGrain(t *testing.T) {
	h := statetest.New(t)
	h.Env.Opts.Set("config_dir", h.Dir)
	h.Env.Grains.Set("dnsserial_ahead", "2999010107")
	h.Env.Grains.Set("dnsserial_old", "2001010107")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "dnsutil.serial", Args: arg.Of("old"), Want: "2001010107"},
		{Function: "dnsutil.serial", Args: arg.Of("ahead", true), Want: "2999010108"},
		{Function: "dnsutil.serial", Args: arg.Of("ahead"), Want: "2999010108"},
	})
	h.Want("grains", "dnsserial_ahead: '2999010108'\n")
}
