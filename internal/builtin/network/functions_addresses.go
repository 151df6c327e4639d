// Package network is the network.* functions, and the name lookups dnsutil.* and dig.*.
package network

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/ipaddr"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("network.calc_net", module.Pure, calcArgs{}, calcNet, module.NoPillar)
	module.Register("network.convert_cidr", module.Pure, cidrArgs{}, convertCIDR, module.NoPillar)
	module.Register("network.ip_in_subnet", module.Pure, inSubnetArgs{}, ipInSubnet, module.NoPillar)
	module.Register("network.is_private", module.Pure, addressArgs{}, isPrivate, module.NoPillar)
	module.Register("network.is_loopback", module.Pure, addressArgs{}, isLoopback, module.NoPillar)
	module.Register("network.reverse_ip", module.Pure, addressArgs{}, reverseIP, module.NoPillar)
}

func parse(text string) (ipaddr.Interface, error) {
	address, ok := ipaddr.Parse(text)
	if !ok {
		return address, fmt.Errorf("%q is not an IP address or network", text)
	}
	return address, nil
}

type addressArgs struct {
	Address string `arg:"ip_addr,required"` // An IPv4 or IPv6 address.
}

type cidrArgs struct {
	Network string `arg:"cidr,required"` // A network, such as 192.0.2.0/24.
}

type calcArgs struct {
	addressArgs
	Netmask string `arg:"netmask"` // A mask or a length, unless the address has one.
}

// calcNet returns the network that an address is in.
func calcNet(_ context.Context, _ *module.Env, a calcArgs) (string, error) {
	address, err := parse(strings.TrimSuffix(a.Address+"/"+a.Netmask, "/"))
	return address.Network().String(), err
}

// convertCIDR returns a network's first address, netmask and broadcast address.
func convertCIDR(_ context.Context, _ *module.Env, a cidrArgs) (*data.Map, error) {
	address, err := parse(a.Network)
	if err != nil {
		return nil, err
	}
	network := address.Network()
	return data.NewMap("network", network.Addr().String(), "netmask", netmask(network), "broadcast", broadcast(network)), nil
}

func netmask(p netip.Prefix) string {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(p.Bits(), p.Addr().BitLen()))
	return mask.String()
}

func broadcast(p netip.Prefix) string {
	octets := p.Addr().AsSlice()
	for i, mask := range net.CIDRMask(p.Bits(), p.Addr().BitLen()) {
		octets[i] |= ^mask
	}
	last, _ := netip.AddrFromSlice(octets)
	return last.String()
}

type inSubnetArgs struct {
	Addresses arg.Words `arg:"ip_addr,required"` // An address, or several.
	cidrArgs
}

// ipInSubnet reports whether any of the addresses is in a network.
func ipInSubnet(_ context.Context, _ *module.Env, a inSubnetArgs) (bool, error) {
	inside := false
	for _, text := range a.Addresses {
		address, err := parse(text)
		if err != nil {
			return false, err
		}
		inside = inside || contains(a.Network, address.Addr)
	}
	return inside, nil
}

// contains is false, as in Salt, for what is not a network, such as one with host bits set.
func contains(network string, address netip.Addr) bool {
	parsed, ok := ipaddr.Parse(network)
	return ok && parsed.Network().Addr() == parsed.Addr && parsed.Network().Contains(address)
}

func (a addressArgs) is(property string) (bool, error) {
	address, err := parse(a.Address)
	has, _ := address.Is(property)
	return has, err
}

// isPrivate reports whether an address is not reachable from the internet.
func isPrivate(_ context.Context, _ *module.Env, a addressArgs) (bool, error) { return a.is("private") }

// isLoopback reports whether an address is a loopback address.
func isLoopback(_ context.Context, _ *module.Env, a addressArgs) (bool, error) {
	return a.is("loopback")
}

// reverseIP returns the name of an address's PTR record.
func reverseIP(_ context.Context, _ *module.Env, a addressArgs) (string, error) {
	address, err := parse(a.Address)
	labels, zone := strings.Split(address.Addr.String(), "."), ".in-addr.arpa"
	if address.Addr.Is6() {
		labels, zone = strings.Split(fmt.Sprintf("%x", address.Addr.AsSlice()), ""), ".ip6.arpa"
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone, err
}
