// Package ipaddr reads and classifies IP addresses as Python's ipaddress module does.
// It adds to net/netip the netmasks that that does not parse, and Python's wider idea of private.
package ipaddr

import (
	"fmt"
	"math/bits"
	"net/netip"
	"strconv"
	"strings"
)

// Interface is an address, perhaps with the length of its network.
type Interface struct {
	Addr      netip.Addr
	Bits      int // all of them if no length was given
	HasLength bool
}

// Parse reads an address, alone or with a length, a netmask or a host mask after a slash.
func Parse(text string) (Interface, bool) {
	address, length, hasLength := strings.Cut(text, "/")
	addr, err := netip.ParseAddr(address)
	a := Interface{Addr: addr, Bits: addr.BitLen(), HasLength: hasLength}
	if err != nil || !hasLength {
		return a, err == nil
	}
	if count, err := strconv.ParseUint(length, 10, 8); err == nil {
		a.Bits = int(count)
		return a, a.Bits <= addr.BitLen()
	}
	mask, err := netip.ParseAddr(length)
	if err != nil || !mask.Is4() || !addr.Is4() {
		return a, false
	}
	b := mask.As4()
	ones := uint32(b[0])<<24 | uint32(b[1])<<16 | uint32(b[2])<<8 | uint32(b[3])
	for _, m := range []uint32{ones, ^ones} {
		if a.Bits = bits.OnesCount32(m); a.Bits == bits.LeadingZeros32(^m) {
			return a, true
		}
	}
	return a, false
}

// Version returns 4 or 6.
func (a Interface) Version() int {
	if a.Addr.Is4() {
		return 4
	}
	return 6
}

// Network returns the network that the address is in.
func (a Interface) Network() netip.Prefix { return netip.PrefixFrom(a.Addr, a.Bits).Masked() }

// String returns the address in its shortest form, with its length if it was given one.
func (a Interface) String() string {
	text := a.Addr.String()
	if b := a.Addr.As16(); a.Addr.Is4In6() {
		text = fmt.Sprintf("::ffff:%x:%x", int(b[12])<<8|int(b[13]), int(b[14])<<8|int(b[15]))
	}
	if a.HasLength {
		return text + "/" + strconv.Itoa(a.Bits)
	}
	return text
}

// WithLength is String, always with a length.
func (a Interface) WithLength() string {
	a.HasLength = true
	return a.String()
}

// Is reports whether the address has a property, named as Salt's filters name it, and whether there is such a property.
func (a Interface) Is(property string) (has, known bool) {
	switch property {
	case "private":
		return a.isPrivate(), true
	case "public", "global":
		return !a.isPrivate(), true
	case "loopback", "lo":
		return a.in("127.0.0.0/8") || a.in("::1/128") && a.Bits == 128, true
	case "link-local", "linklocal", "link_local", "ll":
		return a.in("169.254.0.0/16 fe80::/10"), true
	case "site-local", "site_local", "sl":
		return a.in("fec0::/10"), true
	case "multicast":
		return a.in("224.0.0.0/4 ff00::/8"), true
	case "reserved":
		return a.in("240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9"), true
	case "unspecified":
		return a.in("0.0.0.0/32") || a.in("::/128") && a.Bits == 128, true
	}
	return false, false
}

// isPrivate follows IANA's registries of addresses that are not globally reachable.
func (a Interface) isPrivate() bool {
	a.Addr = a.Addr.Unmap()
	return a.in(`0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16
		198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
		::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10`) &&
		!a.in("192.0.0.9/32 192.0.0.10/32 2001:1::1/128 2001:1::2/128 2001:3::/32 2001:4:112::/48 2001:20::/27")
}

func (a Interface) in(networks string) bool {
	for network := range strings.FieldsSeq(networks) {
		if netip.MustParsePrefix(network).Contains(a.Addr.WithZone("")) {
			return true
		}
	}
	return false
}
