package network

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/ipaddr"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	for _, name := range []string{"network.ip_addrs", "network.ipaddrs"} {
		module.Register(name, module.ReadsHost, listArgs{}, ipAddrs, module.NoPillar, module.Harmless)
		module.Register(name+"6", module.ReadsHost, listArgs{v6: true}, ipAddrs, module.NoPillar, module.Harmless)
	}
	module.Register("network.subnets", module.ReadsHost, subnetArgs{}, subnets, module.NoPillar)
	module.Register("network.subnets6", module.ReadsHost, subnetArgs{v6: true}, subnets, module.NoPillar)
	module.Register("network.ip_networks", module.ReadsHost, networksArgs{}, ipNetworks, module.NoPillar)
	module.Register("network.ip_networks6", module.ReadsHost, networksArgs{v6: true}, ipNetworks, module.NoPillar)
	module.Register("network.in_subnet", module.ReadsHost, cidrArgs{}, inSubnet, module.NoPillar, module.Harmless)
	module.Register("network.interfaces", module.ReadsHost, struct{}{}, interfaces, module.NoPillar, module.Harmless)
	module.Register("network.interface", module.ReadsHost, interfaceArgs{}, oneInterface, module.NoPillar)
	module.Register("network.interface_ip", module.ReadsHost, interfaceArgs{}, interfaceIP, module.NoPillar, module.Harmless)
	module.Register("network.hw_addr", module.ReadsHost, interfaceArgs{}, hardwareAddress, module.NoPillar, module.Harmless)
	module.Register("network.hwaddr", module.ReadsHost, interfaceArgs{}, hardwareAddress, module.NoPillar)
	module.Register("network.get_hostname", module.ReadsHost, struct{}{}, hostname, module.NoPillar, module.Harmless)
	module.Register("network.get_fqdn", module.Pure, struct{}{}, fqdn, module.NoPillar)
	module.Register("network.fqdns", module.Pure, struct{}{}, fqdns, module.NoPillar)
}

// link is a network interface with its addresses.
type link struct {
	net.Interface
	addresses []netip.Prefix
}

// links returns the interfaces whose names match one of the globs, or without any, all.
func links(globs []string) ([]link, error) {
	all, err := net.Interfaces()
	var found []link
	for _, candidate := range all {
		if len(globs) > 0 && !slices.ContainsFunc(globs, func(pattern string) bool { return glob.Match(pattern, candidate.Name) }) {
			continue
		}
		listed, err := candidate.Addrs()
		if err != nil {
			return nil, err
		}
		l := link{Interface: candidate}
		for _, address := range listed {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				l.addresses = append(l.addresses, prefix)
			}
		}
		found = append(found, l)
	}
	return found, err
}

// sortedTexts describes those addresses of the interfaces that describe accepts, without repeats.
func sortedTexts(globs []string, describe func(netip.Prefix) (string, bool)) ([]string, error) {
	found, err := links(globs)
	var all []netip.Prefix
	for _, l := range found {
		all = append(all, l.addresses...)
	}
	slices.SortFunc(all, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	var texts []string
	for _, prefix := range all {
		if text, ok := describe(prefix); ok && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts, err
}

type listArgs struct {
	Interfaces arg.Words `arg:"interface"`        // Names or globs of the interfaces to look at.
	Loopback   bool      `arg:"include_loopback"` // List loopback addresses too.
	Network    string    `arg:"cidr"`             // Only the addresses in this network.
	Type       string    `arg:"type"`             // Without cidr: only public or only private addresses.
	v6         bool
}

// ipAddrs lists the host's IPv4 addresses, or under a name that ends in 6 its IPv6 addresses, sorted.
func ipAddrs(_ context.Context, _ *module.Env, a listArgs) ([]string, error) {
	if !slices.Contains([]string{"", "public", "private"}, a.Type) {
		return nil, fmt.Errorf("type must be public or private, not %q", a.Type)
	}
	return sortedTexts(a.Interfaces, func(p netip.Prefix) (string, bool) {
		address := p.Addr()
		wanted := address.Is6() == a.v6 && (a.Loopback || !address.IsLoopback())
		if a.Network != "" {
			return address.String(), wanted && contains(a.Network, address)
		}
		private, _ := ipaddr.Interface{Addr: address, Bits: address.BitLen()}.Is("private")
		return address.String(), wanted && (a.Type == "" || private == (a.Type == "private"))
	})
}

type subnetArgs struct {
	Interfaces arg.Words `arg:"interfaces"` // The interfaces to look at.
	v6         bool
}

// subnets lists the IPv4 networks that the host is in, or as subnets6 the IPv6 networks.
func subnets(ctx context.Context, env *module.Env, a subnetArgs) ([]string, error) {
	return ipNetworks(ctx, env, networksArgs{Interfaces: a.Interfaces, v6: a.v6})
}

type networksArgs struct {
	Interfaces arg.Words `arg:"interface"`        // Names or globs of the interfaces to look at.
	Loopback   bool      `arg:"include_loopback"` // List the loopback network too.
	v6         bool

	_ struct{} `unsupported:"verbose"`
}

// ipNetworks lists the IPv4 networks that the host is in, or as ip_networks6 the IPv6 networks.
func ipNetworks(_ context.Context, _ *module.Env, a networksArgs) ([]string, error) {
	return sortedTexts(a.Interfaces, func(p netip.Prefix) (string, bool) {
		return p.Masked().String(), p.Addr().Is6() == a.v6 && (a.Loopback || !p.Addr().IsLoopback())
	})
}

// inSubnet reports whether the host has an address, other than a loopback one, in a network.
func inSubnet(_ context.Context, _ *module.Env, a cidrArgs) (bool, error) {
	inside, err := sortedTexts(nil, func(p netip.Prefix) (string, bool) {
		return "", !p.Addr().IsLoopback() && contains(a.Network, p.Addr())
	})
	return len(inside) > 0, err
}

// interfaces describes each network interface: up, hwaddr, inet and inet6.
func interfaces(context.Context, *module.Env, struct{}) (*data.Map, error) {
	found, err := links(nil)
	described := new(data.Map)
	for _, l := range found {
		described.Set(l.Name, l.describe())
	}
	return described, err
}

func (l link) describe() *data.Map {
	described := data.NewMap("up", l.Flags&net.FlagUp != 0, "hwaddr", cmp.Or(l.HardwareAddr.String(), "00:00:00:00:00:00"))
	for _, p := range l.addresses {
		family, entry := "inet", data.NewMap("address", p.Addr().String(), "netmask", netmask(p), "broadcast", nil, "label", l.Name)
		switch {
		case p.Addr().Is6():
			family, entry = "inet6", data.NewMap("address", p.Addr().String(), "prefixlen", strconv.Itoa(p.Bits()), "scope", scope(p.Addr()))
		case l.Flags&net.FlagBroadcast != 0 && p.Bits() < 31:
			entry.Set("broadcast", broadcast(p))
		}
		earlier, _ := data.Items(described.Get(family))
		described.Set(family, append(earlier, entry))
	}
	return described
}

func scope(address netip.Addr) string {
	switch {
	case address.IsLoopback():
		return "host"
	case address.IsLinkLocalUnicast():
		return "link"
	}
	return "global"
}

type interfaceArgs struct {
	Name string `arg:"iface,required"` // The interface, such as eth0.
}

func (a interfaceArgs) describe() (*data.Map, error) {
	found, err := links([]string{a.Name})
	if len(found) != 1 || found[0].Name != a.Name {
		return nil, cmp.Or(err, fmt.Errorf("there is no interface %q", a.Name))
	}
	return found[0].describe(), nil
}

// oneInterface describes the IPv4 addresses of an interface.
func oneInterface(_ context.Context, _ *module.Env, a interfaceArgs) ([]data.Value, error) {
	described, err := a.describe()
	addresses, _ := data.Items(described.Get("inet"))
	return addresses, err
}

// interfaceIP returns the first IPv4 address of an interface, or empty text.
func interfaceIP(ctx context.Context, env *module.Env, a interfaceArgs) (string, error) {
	addresses, err := oneInterface(ctx, env, a)
	if len(addresses) == 0 {
		return "", err
	}
	return addresses[0].(*data.Map).Text("address"), nil
}

// hardwareAddress returns the MAC address of an interface.
func hardwareAddress(_ context.Context, _ *module.Env, a interfaceArgs) (string, error) {
	described, err := a.describe()
	return described.Text("hwaddr"), err
}

// hostname returns the host's name as the kernel has it.
func hostname(context.Context, *module.Env, struct{}) (string, error) { return os.Hostname() }

// fqdn returns the host's fully qualified name.
func fqdn(_ context.Context, env *module.Env, _ struct{}) (data.Value, error) {
	return env.Grains.Get("fqdn"), nil
}

// fqdns returns, under that key, the names that DNS has for the host's addresses.
func fqdns(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	return data.NewMap("fqdns", env.Grains.Get("fqdns")), nil
}
