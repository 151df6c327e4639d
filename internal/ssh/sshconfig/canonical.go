package sshconfig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// canonicalName applies CanonicalizeHostname, and reports whether that is on.
func (s *Settings) canonicalName(ctx context.Context, exists func(context.Context, string) bool) (name string, on bool, err error) {
	name = s.HostName()
	option, _ := s.Lookup("canonicalizehostname")
	mode := strings.ToLower(s.Text("canonicalizehostname", "no"))
	mostDots, notNumber := strconv.Atoi(s.Text("canonicalizemaxdots", "1"))
	_, notAddress := netip.ParseAddr(name)
	proxied := s.Text("proxyjump", "none") != "none" || s.Text("proxycommand", "none") != "none"
	switch {
	case isOff(mode):
		return name, false, nil
	case !slices.Contains([]string{"yes", "true", "always"}, mode) || notNumber != nil:
		return "", true, option.Errorf("must be yes, no or always, and CanonicalizeMaxDots a number")
	case s.Text("canonicalizepermittedcnames", "none") != "none":
		return "", true, option.Errorf("is not supported by xssh together with CanonicalizePermittedCNAMEs")
	case notAddress == nil, proxied && mode != "always":
		return name, true, nil
	case strings.HasSuffix(name, "."):
		return strings.TrimSuffix(name, "."), true, nil
	case strings.Count(name, ".") > mostDots:
		return name, true, nil
	}
	domains, _ := s.Lookup("canonicaldomains")
	for _, domain := range domains.Args {
		if full := name + "." + strings.ToLower(strings.TrimSuffix(domain, ".")); domain != "none" && exists(ctx, full+".") {
			return full, true, nil
		}
	}
	if isOff(s.Text("canonicalizefallbacklocal", "yes")) {
		return "", true, option.Errorf("finds %s in none of the CanonicalDomains", name)
	}
	return name, true, context.Cause(ctx)
}

func isOff(value string) bool {
	return strings.EqualFold(value, "no") || strings.EqualFold(value, "false")
}

func resolves(ctx context.Context, name string) bool {
	_, err := net.DefaultResolver.LookupHost(ctx, name)
	return err == nil
}

// onNetwork reports whether this machine has an address in one of the networks.
func onNetwork(list string) (bool, error) {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return false, fmt.Errorf("cannot list this machine's addresses: %w", err)
	}
	for text := range strings.SplitSeq(list, ",") {
		_, network, err := net.ParseCIDR(text)
		single := net.ParseIP(text)
		if err != nil && single == nil {
			return false, errors.New("must list networks such as 192.0.2.0/24")
		}
		for _, address := range addresses {
			if own, ok := address.(*net.IPNet); ok && (own.IP.Equal(single) || network != nil && network.Contains(own.IP)) {
				return true, nil
			}
		}
	}
	return false, nil
}
