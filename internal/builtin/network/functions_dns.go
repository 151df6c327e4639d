package network

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/builtin/grains"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	for _, family := range []string{"dig.", "dnsutil."} {
		module.Register(family+"A", module.ReadsHost, lookupArgs{network: "ip4"}, lookUp)
		module.Register(family+"AAAA", module.ReadsHost, lookupArgs{network: "ip6"}, lookUp)
	}
	module.Register("dnsutil.serial", module.ChangesHost, serialArgs{}, serial)
}

type lookupArgs struct {
	Host       string `arg:"host,required"` // The name to look up.
	Nameserver string `arg:"nameserver"`    // The server to ask, in place of the host's own.
	network    string
}

// lookUp returns the addresses of a name, or none if there is no such name. A server that does not answer is an error.
func lookUp(ctx context.Context, _ *module.Env, a lookupArgs) ([]string, error) {
	if a.Nameserver != "" {
		return askServer(ctx, a.Nameserver, a.Host, a.network == "ip6")
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, a.network, a.Host)
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok && dnsErr.IsNotFound || errors.As(err, new(*net.AddrError)) {
		return nil, nil
	}
	var texts []string
	for _, address := range addresses {
		texts = append(texts, address.Unmap().String())
	}
	return texts, err
}

type serialArgs struct {
	Zone   string `arg:"zone"`   // The zone, if there are several.
	Update bool   `arg:"update"` // Raise the serial and save it, except in a dry run.
}

// serial returns a zone's serial number, as YYYYMMDDNN. It is kept in a grain.
func serial(ctx context.Context, env *module.Env, a serialArgs) (data.Value, error) {
	unlock, err := grains.Lock(ctx, env)
	if err != nil {
		return nil, err
	}
	defer unlock()
	key := strings.TrimSuffix("dnsserial_"+a.Zone, "_")
	stored, next := env.Grains.Text(key), time.Now().Format("20060102")+"01"
	if !a.Update && stored != "" {
		return env.Grains.Get(key), nil
	}
	if number, err := strconv.ParseInt(stored, 10, 64); err == nil && stored >= next {
		next = strconv.FormatInt(number+1, 10)
	}
	if !a.Update || env.Test {
		return next, nil
	}
	return next, grains.Save(ctx, env, grains.Edit{Key: key, Value: next})
}
