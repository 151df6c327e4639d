package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("docker_network.present", Network{Driver: "bridge", Reconnect: true})
	state.Register("docker_network.absent", NoNetwork{})
}

// Network keeps a network. If its settings differ it is made anew, and its containers are connected again.
type Network struct {
	Name       string  `arg:"name,required"`                  // The network.
	Driver     string  `arg:"driver"`                         // Its driver.
	Options    options `arg:"options|driver_opts|driver_opt"` // The driver's options.
	Labels     labels  `arg:"labels"`                         // Labels: a map, or a list of KEY=VALUE.
	Internal   bool    `arg:"internal"`                       // Give it no way out.
	Attachable bool    `arg:"attachable"`                     // Let plain containers join a swarm's network.
	IPv6       bool    `arg:"enable_ipv6|ipv6"`               // Give it IPv6.
	pool
	Pools      pools     `arg:"ipam_pools"`  // Several ranges, each a map of subnet, iprange, gateway and aux_addresses.
	IPAMDriver string    `arg:"ipam_driver"` // The driver that hands out addresses.
	IPAMOpts   options   `arg:"ipam_opts"`   // That driver's options.
	Containers arg.Words `arg:"containers"`  // Containers to connect, if they are running.
	Reconnect  bool      `arg:"reconnect"`   // False leaves the containers of a replaced network disconnected, as giving containers does for all others.

	_ struct{} `inert:"check_duplicate,validate_ip_addrs" unsupported:"ipam,scope,ingress,skip_translate,ignore_collisions"`
}

type pool struct {
	Subnet  string  `arg:"subnet" data:"Subnet"`                                          // Its addresses, such as 10.0.20.0/24.
	Range   string  `arg:"iprange|ip_range" data:"IPRange,omitempty"`                     // The part of them to hand out.
	Gateway string  `arg:"gateway" data:"Gateway,omitempty"`                              // Its gateway.
	Aux     options `arg:"aux_addresses|aux_address" data:"AuxiliaryAddresses,omitempty"` // Addresses to keep back, each as NAME=ADDRESS.
}

type pools []pool

func (all *pools) Decode(v data.Value) error {
	return decodeEach(all, v, func(item data.Value) (one pool, err error) {
		err = bindMap(&one, item)
		return one, err
	})
}

func (s Network) pools() pools {
	if s.Subnet == "" && s.Range == "" && s.Gateway == "" && s.Aux == nil {
		return s.Pools
	}
	return append(pools{s.pool}, s.Pools...)
}

// Validate implements [state.Validator].
func (s Network) Validate() error {
	for _, p := range s.pools() {
		if _, err := netip.ParsePrefix(p.Subnet); err != nil {
			return fmt.Errorf("each range of addresses needs a subnet such as 10.0.20.0/24, not %q", p.Subnet)
		}
	}
	return nil
}

func (s Network) declared() *data.Map {
	return data.NewMap("Name", s.Name, "Driver", s.Driver, "Options", s.Options, "Labels", s.Labels,
		"Internal", s.Internal, "Attachable", s.Attachable, "EnableIPv6", s.IPv6,
		"IPAM", data.NewMap("Driver", cmp.Or(s.IPAMDriver, "default"), "Options", s.IPAMOpts, "Config", s.pools()))
}

func (s Network) comparison(e *engine) comparison {
	isIPv6 := func(subnet string) bool { return strings.Contains(subnet, ":") }
	chosenByEngine := func(fact string) bool {
		subnet, detail, _ := strings.Cut(fact, " ")
		return strings.HasPrefix(detail, "Gateway=") || detail == "" && !slices.ContainsFunc(s.pools(), func(p pool) bool { return isIPv6(p.Subnet) == isIPv6(subnet) })
	}
	return comparison{
		places: []string{"Driver", "Options", "Labels", "Internal", "Attachable", "EnableIPv6", "IPAM.Driver", "IPAM.Options", "IPAM.Config"},
		rules: map[string]rule{
			"Options":      {facts: rewritten(pairFacts, spellOption), added: anything, recorded: true},
			"Labels":       {facts: pairFacts},
			"IPAM.Options": {added: oneOf("driver=host-local")},
			"IPAM.Config":  {facts: poolFacts, added: chosenByEngine},
		},
		podman: e.podman,
	}
}

// spellOption shortens a name as Podman does.
func spellOption(fact string) string { return strings.TrimPrefix(fact, "com.docker.network.driver.") }

func poolFacts(v data.Value) (facts []string) {
	for _, item := range itemsOf(v) {
		details := asMap(item).Copy()
		subnet := details.Text("Subnet")
		if prefix, err := netip.ParsePrefix(subnet); err == nil {
			subnet = prefix.Masked().String()
		}
		if gateway, err := netip.ParseAddr(details.Text("Gateway")); err == nil {
			details.Set("Gateway", gateway.String())
		}
		details.Delete("Subnet")
		facts = append(append(facts, subnet), prefixed(subnet+" ", plainFacts(details))...)
	}
	return facts
}

// Plan implements [state.State].
func (s Network) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e, have, err := look(ctx, env, defaultTimeout, networks, s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	want, c, p := s.declared(), s.comparison(e), new(state.Plan)
	body := data.Clone(want)
	if record := c.record(want); record != "" {
		nested.Set(body, "Labels "+recordLabel, " ", record)
	}
	var members []*data.Map
	changes, names := c.differences(have, want, have.Map("Labels").Text(recordLabel))
	switch {
	case have == nil:
		p.Add("create the network "+s.Name, func(ctx context.Context) error { return e.createNetwork(ctx, body) }).Reports("created", true)
	case len(names) > 0:
		if members, err = e.members(ctx, have); err != nil {
			return nil, err
		}
		s.addReplacement(p, e, have, body, members, "replace the network "+s.Name+", to change "+strings.Join(names, ", ")).Reports(s.Name, changes)
	}
	return p, s.addConnections(ctx, p, e, members)
}

func (s Network) addReplacement(p *state.Plan, e *engine, old, body *data.Map, members []*data.Map, summary string) *state.Step {
	step := p.Add(summary, func(ctx context.Context) error {
		if err := e.removeNetwork(ctx, old, members); err != nil {
			return err
		}
		err := e.createNetwork(ctx, body)
		if err != nil { // do not leave the containers without their network
			return errors.Join(err, e.createNetwork(ctx, old), e.rejoin(ctx, s.Name, members))
		}
		return nil
	}).Reports("recreated", true)
	var back, dropped []string
	for _, member := range members {
		name := nameOf(member)
		if !slices.Contains(s.Containers, name) && (s.Containers != nil || !s.Reconnect) {
			dropped = append(dropped, name)
			step.Reports("disconnected", dropped)
			continue
		}
		back = append(back, name)
		p.Add("connect "+name+" again", func(ctx context.Context) error {
			point := e.endpointOf(member, s.Name, nil)
			if !s.holds(point.IPv4) {
				point.IPv4 = ""
			}
			if !s.holds(point.IPv6) {
				point.IPv6 = ""
			}
			return e.join(ctx, member.Text("Id"), point)
		}).Reports("reconnected", back)
	}
	return step
}

// holds reports whether a container can keep its static address.
func (s Network) holds(address string) bool {
	ip, _ := netip.ParseAddr(address)
	return slices.ContainsFunc(s.pools(), func(p pool) bool { return netip.MustParsePrefix(p.Subnet).Contains(ip) })
}

// addConnections connects the declared containers, but for those that were members before a replacement.
func (s Network) addConnections(ctx context.Context, p *state.Plan, e *engine, members []*data.Map) error {
	var connected []string
	for _, name := range s.Containers {
		container, err := e.find(ctx, containers, name)
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(members, func(member *data.Map) bool { return nameOf(member) == name }):
		case stateOf(container) == stopped:
			p.Warnings = append(p.Warnings, "the container "+name+" is not running, so it is not connected")
		case !networksOf(container).Has(s.Name):
			connected = append(connected, name)
			p.Add("connect "+name, func(ctx context.Context) error {
				return e.join(ctx, container.Text("Id"), endpoint{network: s.Name})
			}).Reports("connected", connected)
		}
	}
	return nil
}

// NoNetwork disconnects the containers of a network, and removes it.
type NoNetwork struct {
	Name string `arg:"name,required"` // The network.
}

// Plan implements [state.State].
func (s NoNetwork) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e, have, err := look(ctx, env, defaultTimeout, networks, s.Name)
	if err != nil {
		return state.Postpone(env, err)
	} else if have == nil {
		return state.Unchanged("There is no network %s", s.Name), nil
	}
	members, err := e.members(ctx, have)
	p := new(state.Plan)
	step := p.Add("remove the network "+s.Name, func(ctx context.Context) error { return e.removeNetwork(ctx, have, members) })
	var names []string
	for _, member := range members {
		names = append(names, nameOf(member))
		step.Reports("disconnected", names)
	}
	step.Reports("removed", true)
	return p, err
}

func (e *engine) createNetwork(ctx context.Context, body *data.Map) error {
	body = body.Copy()
	body.Set("CheckDuplicate", true)
	body.Delete("ConfigFrom") // which an inspection has
	return e.do(ctx, "POST /networks/create", nil, body)
}

// members returns the containers, running or not, of a network that is to be removed.
func (e *engine) members(ctx context.Context, network *data.Map) (members []*data.Map, err error) {
	name := nameOf(network)
	if oneOf("bridge", "host", "none")(name) || e.podman && name == "podman" {
		return nil, fmt.Errorf("the network %s is the engine's own, and cannot be changed or removed", name)
	}
	listed, err := e.call(ctx, "GET /containers/json", url.Values{"all": {"1"}}, nil)
	for _, item := range itemsOf(listed) {
		if networksOf(asMap(item)).Has(name) {
			member, err := e.need(ctx, containers, asMap(item).Text("Id"))
			if err != nil {
				return nil, err
			}
			members = append(members, member)
		}
	}
	return members, err
}

// removeNetwork connects the members again if it fails.
func (e *engine) removeNetwork(ctx context.Context, network *data.Map, members []*data.Map) error {
	name := nameOf(network)
	for i, member := range members {
		if err := e.leave(ctx, member.Text("Id"), name); err != nil {
			return errors.Join(err, e.rejoin(ctx, name, members[:i]))
		}
	}
	if err := e.do(ctx, "DELETE /networks/"+name, nil, nil); err != nil {
		return errors.Join(err, e.rejoin(ctx, name, members))
	}
	return nil
}

func (e *engine) rejoin(ctx context.Context, network string, members []*data.Map) (err error) {
	for _, member := range members {
		err = errors.Join(err, e.join(ctx, member.Text("Id"), e.endpointOf(member, network, nil)))
	}
	return err
}
