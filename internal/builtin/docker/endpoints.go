package docker

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state"
)

// endpoint is a container's place on one network.
type endpoint struct {
	network string
	Aliases arg.Words  `arg:"aliases"`
	Links   colonPairs `arg:"links"`
	IPv4    string     `arg:"ipv4_address"`
	IPv6    string     `arg:"ipv6_address"`
}

// endpoints is the argument networks. Empty differs from nil.
type endpoints []endpoint

func (all *endpoints) Decode(v data.Value) error {
	items, err := listOf(v)
	if v != nil {
		*all = endpoints{}
	}
	for _, item := range items {
		byNetwork := cmp.Or(asMap(item), data.NewMap(data.Str(item), nil))
		for network, given := range byNetwork.All() {
			point := endpoint{network: data.Str(network)}
			if err := bindMap(&point, given); err != nil {
				return fmt.Errorf("has an entry for %s that %w", point.network, err)
			}
			*all = append(*all, point)
		}
	}
	return err
}

func (all endpoints) find(network string) *endpoint {
	if i := slices.IndexFunc(all, func(p endpoint) bool { return p.network == network }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (p endpoint) addresses() *data.Map {
	addresses := new(data.Map)
	if p.IPv4 != "" {
		addresses.Set("IPv4Address", p.IPv4)
	}
	if ip, err := netip.ParseAddr(p.IPv6); err == nil {
		addresses.Set("IPv6Address", ip.String())
	} else if p.IPv6 != "" {
		addresses.Set("IPv6Address", p.IPv6)
	}
	return addresses
}

func (p endpoint) config() *data.Map {
	config := new(data.Map)
	for key, value := range data.NewMap("Aliases", p.Aliases, "Links", p.Links, "IPAMConfig", p.addresses()).All() {
		if data.Truth(value) {
			config.Set(key, value)
		}
	}
	return config
}

func networksOf(container *data.Map) *data.Map {
	return container.Map("NetworkSettings").Map("Networks")
}

// endpointOf returns what was asked for when a container joined a network, less the aliases that the engine adds, unless they are in keep.
func (e *engine) endpointOf(container *data.Map, network string, keep []string) endpoint {
	have := networksOf(container).Map(network)
	own := oneOf(shorten(container.Text("Id")), nameOf(container), container.Map("Config").Text("Hostname"))
	point := endpoint{
		network: network,
		Aliases: slices.DeleteFunc(textsOf(have.Get("Aliases")), func(alias string) bool { return own(alias) && !slices.Contains(keep, alias) }),
		Links:   textsOf(have.Get("Links")),
		IPv4:    have.Map("IPAMConfig").Text("IPv4Address"),
		IPv6:    have.Map("IPAMConfig").Text("IPv6Address"),
	}
	if e.podman { // which tells only the addresses in use
		point.IPv4, point.IPv6 = have.Text("IPAddress"), have.Text("GlobalIPv6Address")
	}
	return point
}

func endpointChanges(old, want endpoint) *data.Map {
	changes := new(data.Map)
	before, after := old.config(), want.config()
	for _, key := range []string{"Aliases", "Links", "IPAMConfig"} {
		if !slices.Equal(slices.Compact(plainFacts(before.Get(key))), slices.Compact(plainFacts(after.Get(key)))) {
			changes.Set(key, oldNew(before.Get(key), after.Get(key)))
		}
	}
	return changes
}

func (e *engine) join(ctx context.Context, container string, p endpoint) error {
	return e.do(ctx, "POST /networks/"+p.network+"/connect", nil, data.NewMap("Container", container, "EndpointConfig", p.config()))
}

func (e *engine) leave(ctx context.Context, container, network string) error {
	return e.do(ctx, "POST /networks/"+network+"/disconnect", nil, data.NewMap("Container", container))
}

// wantedEndpoints returns the networks to be on: those declared, or else the one that network_mode gives.
func (s settings) wantedEndpoints(ctx context.Context, e *engine, container *data.Map) (endpoints, error) {
	if s.Networks != nil {
		return s.Networks, nil
	}
	name := s.NetworkMode
	switch {
	case s.NetworkDisabled || name == "host" || name == "none" || strings.Contains(name, ":"):
		return nil, nil
	case e.podman && oneOf("", "default", "bridge")(name):
		name = "podman"
	case name == "" || name == "default":
		name = "bridge"
	}
	if networksOf(container).Has(name) {
		return endpoints{{network: name}}, nil
	}
	network, err := e.find(ctx, networks, name)
	if network == nil || nameOf(network) != name {
		return nil, err
	}
	return endpoints{{network: name}}, nil
}

// planEndpoints adds the steps that put a container on just its networks. They report what they change under container.
func (s settings) planEndpoints(ctx context.Context, e *engine, container *data.Map, toStart bool, p *state.Plan) error {
	wanted, err := s.wantedEndpoints(ctx, e, container)
	if wanted == nil {
		return err
	}
	id, changes := container.Text("Id"), new(data.Map)
	report := func(step *state.Step, network string, change *data.Map) {
		changes.Set(network, change)
		step.Reports("container", data.NewMap("Networks", changes.Copy()))
	}
	leave := func(network string) *state.Step {
		return p.Add("disconnect "+s.Name+" from "+network, func(ctx context.Context) error { return e.leave(ctx, id, network) })
	}
	for _, want := range wanted {
		change, err := e.compareEndpoint(ctx, container, want, toStart)
		if err != nil {
			return err
		} else if change.Len() == 0 {
			continue
		}
		if networksOf(container).Has(want.network) {
			report(leave(want.network), want.network, change)
		}
		report(p.Add("connect "+s.Name+" to "+want.network, func(ctx context.Context) error { return e.join(ctx, id, want) }), want.network, change)
	}
	for key := range networksOf(container).All() {
		if network := data.Str(key); wanted.find(network) == nil {
			old := e.endpointOf(container, network, nil)
			change := endpointChanges(old, endpoint{})
			change.Set("IPConfiguration", oldNew(old.addressing(), "not connected"))
			report(leave(network), network, change)
		}
	}
	return nil
}

func (s settings) setEndpoints(ctx context.Context, e *engine, container *data.Map) error {
	p := new(state.Plan)
	if err := s.planEndpoints(ctx, e, container, false, p); err != nil {
		return err
	}
	return p.Do(ctx)
}

// compareEndpoint returns what connecting a container to a network, anew if need be, would change.
func (e *engine) compareEndpoint(ctx context.Context, container *data.Map, want endpoint, toStart bool) (*data.Map, error) {
	have, old := networksOf(container).Map(want.network), e.endpointOf(container, want.network, want.Aliases)
	if have == nil {
		return want.describe(), nil
	}
	// Podman shows a stopped container without addresses, so static ones are given again before it starts.
	if e.podman && (stateOf(container) != stopped || !toStart) {
		old.IPv4, old.IPv6 = ifWanted(old.IPv4, want.IPv4), ifWanted(old.IPv6, want.IPv6)
	}
	change := endpointChanges(old, want)
	known := have.Text("NetworkID")
	if known == "" || known == want.network || stateOf(container) != stopped {
		return change, nil
	}
	// It would not start with the id of a network that has since been made anew.
	network, err := e.find(ctx, networks, want.network)
	if network != nil && network.Text("Id") != known {
		change.Set("NetworkID", oldNew(known, network.Text("Id")))
	}
	return change, err
}

// ifWanted returns the address to compare with the wanted one, where the one in use may be missing or automatic.
func ifWanted(inUse, wanted string) string {
	if inUse == "" || wanted == "" {
		return wanted
	}
	return inUse
}

// describe returns the changes of joining the network.
func (p endpoint) describe() *data.Map {
	change := endpointChanges(endpoint{}, p)
	change.Set("IPConfiguration", oldNew("not connected", p.addressing()))
	return change
}

func (all endpoints) describe() *data.Map {
	changes := new(data.Map)
	for _, p := range all {
		changes.Set(p.network, p.describe())
	}
	return changes
}

func (p endpoint) addressing() string {
	if p.IPv4 != "" || p.IPv6 != "" {
		return "static"
	}
	return "automatic"
}
