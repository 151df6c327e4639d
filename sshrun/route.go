package sshrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/ssh/sshconfig"
)

const (
	defaultTimeout       = 65 * time.Second
	defaultAliveInterval = 15 * time.Second
	defaultAliveCount    = 3
)

// route is a Host with its options and the ssh config worked in.
type route struct {
	name, user     string
	port           int
	timeout        time.Duration // for all attempts, with the login
	connectTimeout time.Duration // for each attempt, up to the host's key; zero is no limit
	attempts       int           // at a port that refuses

	network      string
	localAddress string
	proxyCommand string
	jumps        []Host

	algorithms ssh.Config
	trust      trust
	identity   identity

	aliveInterval  time.Duration
	aliveCount     int
	environment    []string
	forwardedAgent string
	forwards       []forward
	needForwards   bool
}

func (r *route) endpoint() string { return net.JoinHostPort(r.name, strconv.Itoa(r.port)) }

type configKey struct{}

func (d *Dialer) route(ctx context.Context, host Host, defaultUser string) (*route, error) {
	address := strings.TrimSuffix(strings.TrimPrefix(host.Address, "["), "]")
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		host.User, address = cmp.Or(host.User, address[:at]), address[at+1:]
	}
	if address == "" {
		return nil, errors.New("the host has no address")
	}
	given, err := givenOptions(host)
	if err != nil {
		return nil, err
	}
	config, err := memo.Get(&d.cache, configKey{}, func() (*sshconfig.Config, error) { return sshconfig.Load(d.ConfigFile) })
	if err != nil {
		return nil, err
	}
	settings, err := config.Resolve(ctx, address, defaultUser, given)
	if err != nil {
		return nil, err
	}
	o := &options{Settings: settings, tokens: settings.Tokens()}
	o.reportUnhonoured(d.warnOnce)
	connectTimeout := o.duration("connecttimeout", 0)
	r := &route{
		name: settings.HostName(), user: settings.User(), port: o.port(),
		timeout:        cmp.Or(host.Timeout, max(connectTimeout, defaultTimeout)),
		connectTimeout: connectTimeout,
		attempts:       o.number("connectionattempts", 1),
		network:        "tcp" + map[string]string{"inet": "4", "inet6": "6"}[o.choice("addressfamily", "any", "inet", "inet6")],
		localAddress:   o.Text("bindaddress", ""),
		proxyCommand:   o.command("proxycommand"),
		jumps:          o.jumps(),
		algorithms:     o.transportAlgorithms(),
		identity:       o.identity(host),
		aliveInterval:  o.duration("serveraliveinterval", defaultAliveInterval),
		aliveCount:     o.number("serveralivecountmax", defaultAliveCount),
		needForwards:   o.flag("exitonforwardfailure", false),
		forwards:       o.forwards(),
	}
	if option, ok := o.Lookup("setenv"); ok {
		r.environment = option.Args
	}
	r.trust = o.trust(host.HostKeys, r.name, r.port)
	r.forwardedAgent = o.forwardedAgent(r.identity.agent)
	return r, errors.Join(o.errs...)
}

// givenOptions returns the fields of a Host as options, ahead of its Options.
func givenOptions(host Host) ([]sshconfig.Option, error) {
	var given []sshconfig.Option
	set := func(when bool, name, value string) {
		if when {
			given = append(given, sshconfig.Option{Name: name, Key: strings.ToLower(name), Args: []string{value}, Literal: name == "User"})
		}
	}
	set(host.Port != 0, "Port", strconv.Itoa(host.Port))
	set(host.User != "", "User", host.User)
	set(host.KeyFile != "", "IdentityFile", host.KeyFile)
	set(host.IdentitiesOnly, "IdentitiesOnly", "yes")
	if host.KnownHostsFile != "" {
		_, err := os.Stat(hostfs.Expand(host.KnownHostsFile))
		set(err == nil, "UserKnownHostsFile", strings.ReplaceAll(host.KnownHostsFile, "%", "%%"))
	}
	for _, spec := range host.RemoteForwards {
		set(true, "RemoteForward", spec)
	}
	for _, text := range host.Options {
		option, err := sshconfig.ParseOption(text)
		if err != nil {
			return nil, fmt.Errorf("in ssh_options: %w", err)
		}
		given = append(given, option)
	}
	// A password given for this host outranks a general refusal in the ssh config.
	set(host.Password != "", "PasswordAuthentication", "yes")
	return given, nil
}
