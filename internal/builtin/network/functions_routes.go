package network

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/procfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("network.routes", module.ReadsHost, familyArgs{}, routes, module.NoPillar)
	module.Register("network.default_route", module.ReadsHost, familyArgs{}, defaultRoutes, module.NoPillar)
	module.Register("network.get_route", module.ReadsHost, destinationArgs{}, routeTo, module.NoPillar)
	module.Register("network.arp", module.ReadsHost, struct{}{}, neighbours, module.NoPillar, module.Volatile)
	module.Register("network.connect", module.ReadsHost, connectArgs{Protocol: "tcp", Timeout: 5}, connect, module.NoPillar, module.Volatile)
}

type familyArgs struct {
	Family string `arg:"family"` // Either inet or inet6; both unless given.
}

func hexNumber(digits string) uint32 {
	number, _ := strconv.ParseUint(digits, 16, 32)
	return uint32(number)
}

// kernelAddress reads an address of a routing table, which has those of IPv4 in the processor's byte order.
func kernelAddress(digits string) string {
	bytes, _ := hex.DecodeString(digits)
	if len(bytes) == net.IPv4len {
		binary.NativeEndian.PutUint32(bytes, hexNumber(digits))
	}
	address, _ := netip.AddrFromSlice(bytes)
	return address.String()
}

// routes lists the routes, each with addr_family, destination, gateway, netmask, flags and interface.
func routes(_ context.Context, env *module.Env, a familyArgs) (listed []*data.Map, err error) {
	if a.Family != "" && a.Family != "inet" && a.Family != "inet6" {
		return nil, fmt.Errorf("family must be inet or inet6, not %q", a.Family)
	}
	add := func(family, destination, gateway, netmask, flags, device string) {
		const up, viaGateway, toHost, rejects = 1, 2, 4, 0x200
		bits, letters := hexNumber(flags), "U"
		if bits&up == 0 || bits&rejects != 0 || a.Family != "" && a.Family != family {
			return
		}
		if bits&viaGateway != 0 {
			letters += "G"
		}
		if bits&toHost != 0 {
			letters += "H"
		}
		listed = append(listed, data.NewMap("addr_family", family, "destination", destination, "gateway", kernelAddress(gateway), "netmask", netmask, "flags", letters, "interface", device))
	}
	proc := procfs.Dir(env.SystemPath("/proc"))
	rows, err := proc.Rows("net/route", 8)
	for _, row := range rows { // the heading has no flags
		add("inet", kernelAddress(row[1]), row[2], kernelAddress(row[7]), row[3], row[0])
	}
	rows, err6 := proc.Rows("net/ipv6_route", 10)
	for _, row := range rows {
		add("inet6", fmt.Sprint(kernelAddress(row[0]), "/", hexNumber(row[1])), row[4], "", row[8], row[9])
	}
	if hostfs.IsAbsent(err6) { // IPv6 is turned off
		err6 = nil
	}
	return listed, errors.Join(err, err6)
}

// defaultRoutes lists those of network.routes that lead everywhere.
func defaultRoutes(ctx context.Context, env *module.Env, a familyArgs) ([]*data.Map, error) {
	listed, err := routes(ctx, env, a)
	return slices.DeleteFunc(listed, func(route *data.Map) bool {
		return route.Text("netmask") != "0.0.0.0" && route.Text("destination") != "::/0"
	}), err
}

type destinationArgs struct {
	Address string `arg:"ip,required"` // An IP address.
}

// routeTo returns the gateway, interface and source address by which the host would reach an address. It sends nothing.
func routeTo(ctx context.Context, _ *module.Env, a destinationArgs) (*data.Map, error) {
	if _, err := netip.ParseAddr(a.Address); err != nil {
		return nil, fmt.Errorf("%q is not an IP address", a.Address)
	}
	out, err := shell.Output(ctx, "ip", "route", "get", a.Address)
	words := strings.Fields(out)
	after := func(word string) any {
		at := slices.Index(words, word) + 1
		if at > 0 && at < len(words) && words[at] == "inet6" { // an IPv6 gateway for IPv4
			at++
		}
		if at == 0 || at == len(words) {
			return nil
		}
		return words[at]
	}
	return data.NewMap("destination", a.Address, "gateway", after("via"), "interface", after("dev"), "source", after("src")), err
}

// neighbours returns the IPv4 addresses in the ARP table, by hardware address.
func neighbours(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	rows, err := procfs.Dir(env.SystemPath("/proc")).Rows("net/arp", 6)
	known := new(data.Map)
	for _, row := range rows {
		const complete = 2
		if hexNumber(strings.TrimPrefix(row[2], "0x"))&complete != 0 {
			known.Set(row[3], row[0])
		}
	}
	return known, err
}

type connectArgs struct {
	Host     string  `arg:"host,required"`   // A name or address.
	Port     string  `arg:"port,required"`   // The port.
	Protocol string  `arg:"proto,keyword"`   // Only tcp.
	Timeout  float64 `arg:"timeout,keyword"` // How many seconds to wait.
	Family   string  `arg:"family,keyword"`  // Either ipv4 or ipv6; both unless given.
}

// connect tries to open a TCP connection from the host, and returns a result and a comment.
func connect(ctx context.Context, _ *module.Env, a connectArgs) (*data.Map, error) {
	network := map[string]string{"": "tcp", "ipv4": "tcp4", "ipv6": "tcp6"}[a.Family]
	if network == "" || a.Protocol != "tcp" {
		return nil, errors.New("xssh supports the proto tcp, and the family ipv4 or ipv6")
	}
	dialer := net.Dialer{Timeout: clock.Seconds(a.Timeout)}
	conn, err := dialer.DialContext(ctx, network, net.JoinHostPort(a.Host, a.Port))
	if err != nil {
		return data.NewMap("result", false, "comment", err.Error()), nil
	}
	defer conn.Close()
	return data.NewMap("result", true, "comment", "Connected to "+conn.RemoteAddr().String()), nil
}
