package network

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("network.dns_check", module.ReadsHost, dnsCheckArgs{}, resolve, module.NoPillar, module.Volatile)
}

type dnsCheckArgs struct {
	Host string        `arg:"addr,required"` // The name to resolve.
	Port string        `arg:"port,required"` // The TCP port to try.
	Safe bool          `arg:"safe"`          // Has no effect: a name without an address is always an error.
	IPv6 arg.Opt[bool] `arg:"ipv6"`          // Prefer IPv6 if true, and use only IPv4 if false.
}

// resolve returns the first address of a name that accepts a connection, or else its first. One of IPv6 is in brackets.
//
//manual:idle safe
func resolve(ctx context.Context, _ *module.Env, a dnsCheckArgs) (string, error) {
	network := "ip"
	if a.IPv6.Set {
		network = map[bool]string{false: "ip4", true: "ip6"}[a.IPv6.Value]
	}
	addresses, err := net.DefaultResolver.LookupIP(ctx, network, a.Host)
	if err != nil && a.IPv6.Value {
		addresses, err = net.DefaultResolver.LookupIP(ctx, "ip4", a.Host)
	}
	if err != nil {
		return "", fmt.Errorf("cannot resolve %s: %w", a.Host, err)
	}
	best, dialer := addresses[0], net.Dialer{Timeout: 2 * time.Second}
	for _, address := range addresses {
		if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.String(), a.Port)); err == nil {
			best, _ = address, conn.Close()
			break
		}
	}
	return strings.TrimSuffix(net.JoinHostPort(best.String(), ""), ":"), nil
}
