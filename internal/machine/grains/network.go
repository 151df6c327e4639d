package grains

import (
	"cmp"
	"context"
	"encoding/hex"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
)

// addNames sets the grains that hold the machine's names. They are lazy unless /etc/hosts has the answer.
func (m machine) addNames(grains *data.Map, hostname string) {
	grains.Set("localhost", hostname)
	listed := canonicalName(m.read("/etc/hosts"), hostname)
	fqdn := sync.OnceValue(func() string {
		if listed != "" {
			return listed
		}
		ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
		defer cancel()
		name, _ := net.DefaultResolver.LookupCNAME(ctx, hostname)
		return cmp.Or(strings.TrimSuffix(name, "."), hostname)
	})
	set := grains.SetLazy
	if listed != "" {
		set = func(key string, compute func() data.Value) { grains.Set(key, compute()) }
	}
	set("fqdn", func() data.Value { return fqdn() })
	set("host", func() data.Value { host, _, _ := strings.Cut(fqdn(), "."); return host })
	set("domain", func() data.Value { _, domain, _ := strings.Cut(fqdn(), "."); return domain })
	grains.SetLazy("fqdn_ip4", func() data.Value { return resolve("ip4", fqdn()) })
	grains.SetLazy("fqdn_ip6", func() data.Value { return resolve("ip6", fqdn()) })
	grains.SetLazy("fqdns", func() data.Value { return reverseNames() })
}

// canonicalName returns the first name on the line of a hosts file that has the given one.
func canonicalName(hosts, name string) string {
	for line := range strings.Lines(hosts) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) > 1 && slices.ContainsFunc(words[1:], func(word string) bool { return strings.EqualFold(word, name) }) {
			return words[1]
		}
	}
	return ""
}

func resolve(network, name string) *data.List {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, network, name)
	return sortedTexts(addresses, anyAddress)
}

func reverseNames() data.Value {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	var names []string
	for _, address := range parseAddresses(net.InterfaceAddrs()) {
		if address.IsGlobalUnicast() {
			found, _ := net.DefaultResolver.LookupAddr(ctx, address.String())
			for _, name := range found {
				if name = strings.TrimSuffix(name, "."); strings.Contains(name, ".") {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return data.From(slices.Compact(names))
}

// addNetwork sets the grains about addresses, gateways and the resolver.
func (m machine) addNetwork(grains *data.Map) {
	addresses := parseAddresses(net.InterfaceAddrs())
	grains.Set("ipv4", sortedTexts(addresses, netip.Addr.Is4))
	grains.Set("ipv6", sortedTexts(addresses, netip.Addr.Is6))
	// Each interface costs a call to the kernel, and a container host has hundreds.
	byInterface := func(key string, describe func(net.Interface) any) {
		grains.SetLazy(key, func() data.Value {
			described := new(data.Map)
			interfaces, _ := net.Interfaces()
			for _, link := range interfaces {
				described.Set(link.Name, describe(link))
			}
			return described
		})
	}
	byInterface("ip_interfaces", func(link net.Interface) any { return texts(parseAddresses(link.Addrs()), anyAddress) })
	byInterface("ip4_interfaces", func(link net.Interface) any { return texts(parseAddresses(link.Addrs()), netip.Addr.Is4) })
	byInterface("ip6_interfaces", func(link net.Interface) any { return texts(parseAddresses(link.Addrs()), netip.Addr.Is6) })
	byInterface("hwaddr_interfaces", func(link net.Interface) any { return cmp.Or(link.HardwareAddr.String(), "00:00:00:00:00:00") })

	// A router's tables are huge.
	gateway4 := sync.OnceValue(func() data.Value { return gateway(m.read("/proc/net/route"), 7, 2) })
	gateway6 := sync.OnceValue(func() data.Value { return gateway(m.read("/proc/net/ipv6_route"), 1, 4) })
	grains.SetLazy("ip4_gw", gateway4)
	grains.SetLazy("ip6_gw", gateway6)
	grains.SetLazy("ip_gw", func() data.Value { return data.Truth(gateway4()) || data.Truth(gateway6()) })
	grains.Set("dns", resolverSettings(cmp.Or(m.read("/run/systemd/resolve/resolv.conf"), m.read("/etc/resolv.conf"))))
}

func anyAddress(netip.Addr) bool { return true }

// parseAddresses takes the results of a listing, of which a failed one is empty.
func parseAddresses(listed []net.Addr, _ error) []netip.Addr {
	var addresses []netip.Addr
	for _, item := range listed {
		if prefix, err := netip.ParsePrefix(item.String()); err == nil {
			addresses = append(addresses, prefix.Addr())
		}
	}
	return addresses
}

func texts(addresses []netip.Addr, keep func(netip.Addr) bool) *data.List {
	kept := new(data.List)
	for _, address := range addresses {
		if address = address.Unmap(); keep(address) {
			kept.Append(address.String())
		}
	}
	return kept
}

func sortedTexts(addresses []netip.Addr, keep func(netip.Addr) bool) *data.List {
	return texts(slices.Compact(slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare)), keep)
}

// gateway returns the next hop of the default route in one of the kernel's
// tables, true for a route straight to a device, and false for none.
func gateway(table string, maskColumn, hopColumn int) data.Value {
	for line := range strings.Lines(table) {
		columns := strings.Fields(line)
		if len(columns) < 10 || strings.Trim(columns[maskColumn], "0") != "" || columns[9] == "lo" {
			continue
		}
		raw, _ := hex.DecodeString(columns[hopColumn])
		if len(raw) == net.IPv4len {
			slices.Reverse(raw)
		}
		if hop, ok := netip.AddrFromSlice(raw); ok && !hop.IsUnspecified() {
			return hop.String()
		}
		return true
	}
	return false
}

func resolverSettings(resolvConf string) *data.Map {
	var servers []netip.Addr
	var domain string
	var search, sortlist, options []string
	for line := range strings.Lines(resolvConf) {
		if end := strings.IndexAny(line, "#;"); end >= 0 {
			line = line[:end]
		}
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		switch words[0] {
		case "nameserver":
			if server, err := netip.ParseAddr(words[1]); err == nil && !slices.Contains(servers, server) {
				servers = append(servers, server)
			}
		case "domain":
			domain = words[1]
		case "search":
			search = words[1:]
		case "sortlist":
			sortlist = append(sortlist, words[1:]...)
		case "options":
			options = append(options, words[1:]...)
		}
	}
	return data.NewMap(
		"nameservers", texts(servers, anyAddress), "ip4_nameservers", texts(servers, netip.Addr.Is4),
		"ip6_nameservers", texts(servers, netip.Addr.Is6), "sortlist", sortlist, "domain", domain, "search", search, "options", options,
	)
}
