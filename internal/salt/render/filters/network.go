package filters

import (
	"encoding/hex"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/ipaddr"
	"github.com/xssh/xssh/internal/format/jinja"
)

func networkFilters() table {
	asWritten := func(_ *jinja.Call, a ipaddr.Interface) data.Value { return a.String() }
	return table{
		"is_ip": isAddress(0), "is_ipv4": isAddress(4), "is_ipv6": isAddress(6),
		"ipaddr": addresses(0, asWritten), "ipv4": addresses(4, asWritten), "ipv6": addresses(6, asWritten),
		"ip_host":       networks(func(_ *jinja.Call, a ipaddr.Interface) data.Value { return a.WithLength() }),
		"network_hosts": networks(hostsOf),
		"network_size": networks(func(_ *jinja.Call, a ipaddr.Interface) data.Value {
			return data.From(new(big.Int).Lsh(big.NewInt(1), uint(a.Addr.BitLen()-a.Bits)))
		}),
		"ipwrap": wrapIPv6, "filter_by_networks": filterByNetworks, "mac_str_to_bytes": macBytes,
	}
}

// addressOf returns v if it is an address of a version (0 for either) that has every property in the first argument.
func addressOf(c *jinja.Call, v data.Value, version int) (ipaddr.Interface, bool) {
	text := c.Str(v)
	if number, ok := v.(int64); ok && number >= 0 && number < 1<<32 {
		text = netip.AddrFrom4([4]byte{byte(number >> 24), byte(number >> 16), byte(number >> 8), byte(number)}).String()
	}
	a, ok := ipaddr.Parse(text)
	if !ok || version != 0 && version != a.Version() {
		return a, false
	}
	if c.Flag(0, false) {
		for property := range strings.SplitSeq(c.Text(c.Args[0]), ",") {
			has, known := a.Is(strings.TrimSpace(property))
			ok = ok && (has || !known)
		}
	}
	return a, ok
}

func isAddress(version int) jinja.Func {
	return func(c *jinja.Call) data.Value {
		c.Bind(0, "options")
		_, ok := addressOf(c, c.Input, version)
		return ok
	}
}

type addressFunc func(*jinja.Call, ipaddr.Interface) data.Value

// mapAddresses describes one address, or those in a list with IPv4 first. Anything else gives null.
func mapAddresses(c *jinja.Call, version int, describe addressFunc) data.Value {
	if _, isList := data.Items(c.Input); !isList && !jinja.IsGenerator(c.Input) {
		if a, ok := addressOf(c, c.Input, version); ok && jinja.Is[string](c.Input) {
			return describe(c, a)
		}
		return nil
	}
	byVersion := map[int][]data.Value{}
	for _, item := range c.Items(c.Input) {
		if a, ok := addressOf(c, item, version); ok {
			byVersion[a.Version()] = c.Append(byVersion[a.Version()], describe(c, a))
		}
	}
	return listOf(slices.Concat(byVersion[4], byVersion[6]))
}

func addresses(version int, describe addressFunc) jinja.Func {
	return func(c *jinja.Call) data.Value {
		c.Bind(0, "options")
		return mapAddresses(c, version, describe)
	}
}

func networks(describe addressFunc) jinja.Func {
	return func(c *jinja.Call) data.Value {
		c.Bind(0, "options", "version")
		result := mapAddresses(c, c.Int(orElse(c.Arg(1, nil), int64(0))), describe)
		if !data.Truth(result) {
			return nil
		}
		return result
	}
}

func hostsOf(c *jinja.Call, a ipaddr.Interface) data.Value {
	network, spare := a.Network(), a.Addr.BitLen()-a.Bits
	c.Reserve(1 << min(spare, 28))
	var hosts []data.Value
	for host := network.Addr(); network.Contains(host); host = host.Next() {
		hosts = append(hosts, ipaddr.Interface{Addr: host}.String())
	}
	// Only the smallest networks have no address of their own, nor in IPv4 one for broadcasts.
	if spare > 1 {
		if hosts = hosts[1:]; a.Version() == 4 {
			hosts = hosts[:len(hosts)-1]
		}
	}
	return listOf(hosts)
}

func wrapIPv6(c *jinja.Call) data.Value {
	c.Bind(0)
	wrap := func(v data.Value) data.Value {
		a, ok := addressOf(c, v, 6)
		if !ok {
			return v
		}
		if a.HasLength {
			c.Failf("needs an address, not a network")
		}
		return "[" + a.String() + "]"
	}
	items, ok := data.Items(c.Input)
	if !ok {
		return wrap(c.Input)
	}
	var wrapped []data.Value
	for _, item := range items {
		wrapped = c.Append(wrapped, wrap(item))
	}
	return listOf(wrapped)
}

func filterByNetworks(c *jinja.Call) data.Value {
	if c.Bind(1, "networks"); c.Args[0] == nil {
		return c.Input
	}
	parse := func(v data.Value) ipaddr.Interface {
		a, ok := ipaddr.Parse(c.Text(v))
		if !ok {
			c.Failf("%q is not an address or network", v)
		}
		return a
	}
	wanted := c.Items(c.Args[0])
	keep := func(candidates data.Value) data.Value {
		var kept []data.Value
		for _, candidate := range c.Items(candidates) {
			for _, network := range c.Items(data.Tuple(wanted)) {
				if parse(network).Network().Contains(parse(candidate).Addr.WithZone("")) {
					kept = c.Append(kept, candidate)
				}
			}
		}
		return listOf(kept)
	}
	interfaces, ok := c.Input.(*data.Map)
	if !ok {
		return keep(c.Input)
	}
	filtered := new(data.Map)
	for name, candidates := range interfaces.All() {
		c.Store(filtered, name, keep(candidates))
	}
	return filtered
}

func macBytes(c *jinja.Call) data.Value {
	c.Bind(0)
	digits := c.Text(c.Input)
	if len(digits) == 17 {
		digits = strings.ReplaceAll(digits, digits[2:3], "")
	}
	raw, err := hex.DecodeString(digits)
	if err != nil || len(raw) != 6 {
		c.Failf("%q is not a MAC address", c.Input)
	}
	return data.Bytes(raw)
}
