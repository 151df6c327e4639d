package network

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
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
