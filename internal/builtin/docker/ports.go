package docker

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

// portRange reads 80, 8000-8010 or 53/udp.
func portRange(text string) (numbers []string, protocol string, err error) {
	span, protocol, _ := strings.Cut(text, "/")
	low, high, _ := strings.Cut(span, "-")
	first, firstErr := strconv.ParseUint(low, 10, 16)
	last, lastErr := strconv.ParseUint(cmp.Or(high, low), 10, 16)
	protocol = cmp.Or(strings.ToLower(protocol), "tcp")
	if firstErr != nil || lastErr != nil || first > last || protocol != "tcp" && protocol != "udp" && protocol != "sctp" {
		return nil, "", fmt.Errorf("holds %q, which is not a port such as 80, 53/udp or 8000-8010", text)
	}
	for port := first; port <= last; port++ {
		numbers = append(numbers, strconv.FormatUint(port, 10))
	}
	return numbers, protocol, nil
}

// ports holds each port as 80/tcp.
type ports []string

func (p *ports) Decode(v data.Value) error {
	items, err := listOf(v)
	for _, item := range items {
		numbers, protocol, err := portRange(data.Str(item))
		if err != nil {
			return err
		}
		for _, number := range numbers {
			*p = append(*p, number+"/"+protocol)
		}
	}
	return err
}

type hostPort struct {
	IP   string `data:"HostIp"`
	Port string `data:"HostPort"`
}

// portBindings has the host's ports for each port of the container.
type portBindings map[string][]hostPort

func (b *portBindings) Decode(v data.Value) error {
	items, err := listOf(v)
	for _, item := range items {
		byInner, isMap := item.(*data.Map)
		if !isMap {
			outer, inner := cutLast(data.Str(item))
			byInner = data.NewMap(inner, outer)
		}
		for inner, value := range byInner.All() {
			outers := textsOf(value)
			if outers == nil {
				outers = []string{byInner.Text(inner)}
			}
			for _, outer := range outers {
				if err := b.add(outer, data.Str(inner)); err != nil {
					return err
				}
			}
		}
	}
	return err
}

// cutLast splits a text at its last colon. Without one, all of it is after.
func cutLast(text string) (before, after string) {
	at := strings.LastIndex(text, ":")
	return text[:max(at, 0)], text[at+1:]
}

// add publishes a range of the container's ports at [IP:][PORTS].
func (b *portBindings) add(outer, inner string) error {
	numbers, protocol, err := portRange(inner)
	if err != nil {
		return err
	}
	ip, span := cutLast(outer)
	if ip = strings.Trim(ip, "[]"); ip != "" {
		if _, err := netip.ParseAddr(ip); err != nil {
			return fmt.Errorf("holds %q, which is not an IP address", ip)
		}
	}
	outers := make([]string, len(numbers))
	if span != "" {
		if outers, _, err = portRange(span); err != nil {
			return err
		}
	}
	if len(outers) != len(numbers) || strings.Contains(span, "/") {
		return fmt.Errorf("maps %s to %s: both need as many ports, and only the second takes a protocol", span, inner)
	}
	if *b == nil {
		*b = portBindings{}
	}
	for i, number := range numbers {
		port := number + "/" + protocol
		(*b)[port] = append((*b)[port], hostPort{ip, outers[i]})
	}
	return nil
}
