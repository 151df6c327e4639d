package firewalld

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("firewalld.present", Present{})
	state.Register("firewalld.service", Service{})
}

// Present sets up a zone in the permanent configuration, and then reloads firewalld.
type Present struct {
	Name            string        `arg:"name,required"`    // The zone.
	BlockICMP       []string      `arg:"block_icmp"`       // The types of ICMP to block.
	PruneICMP       bool          `arg:"prune_block_icmp"` // Block no others.
	Default         bool          `arg:"default"`          // Make it the default zone.
	Masquerade      arg.Opt[bool] `arg:"masquerade"`       // Whether to masquerade; left as it is unless given.
	Ports           []string      `arg:"ports"`            // The ports to open, such as 22/tcp.
	PrunePorts      bool          `arg:"prune_ports"`      // Close all others.
	Forwards        []forward     `arg:"port_fwd"`         // The ports to forward, each as PORT:TO_PORT:PROTOCOL, and perhaps :ADDRESS.
	PruneForwards   bool          `arg:"prune_port_fwd"`   // Forward no others.
	Services        []string      `arg:"services"`         // The services to let in.
	PruneServices   bool          `arg:"prune_services"`   // Let in no others.
	Interfaces      []string      `arg:"interfaces"`       // The interfaces to bind to the zone.
	PruneInterfaces bool          `arg:"prune_interfaces"` // Bind no others.
	Networks        []string      `arg:"sources"`          // The addresses to bind to the zone.
	PruneNetworks   bool          `arg:"prune_sources"`    // Bind no others.
	RichRules       []string      `arg:"rich_rules"`       // Rules in firewalld's rich language.
	PruneRichRules  bool          `arg:"prune_rich_rules"` // Keep no others.
}

// forward is a forwarded port as firewall-cmd lists it.
type forward string

// Decode implements [arg.Decoder].
func (f *forward) Decode(v data.Value) error {
	parts := append(strings.SplitN(data.Str(v), ":", 4), "")
	if len(parts) < 4 {
		return fmt.Errorf("must be PORT:TO_PORT:PROTOCOL or PORT:TO_PORT:PROTOCOL:ADDRESS, not %s", data.Repr(v))
	}
	*f = forward(fmt.Sprintf("port=%s:proto=%s:toport=%s:toaddr=%s", parts[0], parts[2], parts[1], parts[3]))
	return nil
}

func check(name string, ports []string) error {
	if name == "" || strings.ContainsAny(name, " \t\n") {
		return fmt.Errorf("the name %q must be one word", name)
	}
	for _, port := range ports {
		if _, protocol, _ := strings.Cut(port, "/"); !slices.Contains([]string{"tcp", "udp", "sctp", "dccp"}, protocol) {
			return fmt.Errorf("the port %q must have its protocol, as 22/tcp does", port)
		}
	}
	return nil
}

// Validate implements [state.Validator].
func (s Present) Validate() error { return check(s.Name, s.Ports) }

// Edits implements [state.Editor].
func (Present) Edits(env *module.Env) []string { return []string{reloadMark(env)} }

// Plan implements [state.State].
func (s Present) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	zone, err := open(ctx, env, "zone", s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	var forwards []string
	for _, f := range s.Forwards {
		forwards = append(forwards, string(f))
	}
	err = errors.Join(
		zone.keep(ctx, "icmp_types", "icmp-block", s.BlockICMP, s.PruneICMP),
		zone.keep(ctx, "ports", "port", s.Ports, s.PrunePorts),
		zone.keep(ctx, "port_fwd", "forward-port", forwards, s.PruneForwards),
		zone.keep(ctx, "services", "service", s.Services, s.PruneServices),
		zone.keep(ctx, "interfaces", "interface", s.Interfaces, s.PruneInterfaces),
		zone.keep(ctx, "sources", "source", s.Networks, s.PruneNetworks),
		zone.keep(ctx, "rich_rules", "rich-rule", s.RichRules, s.PruneRichRules),
		zone.masquerade(ctx, s.Masquerade),
	)
	if err = errors.Join(err, zone.reload()); err != nil || !s.Default {
		return zone.Plan, err
	}
	current, err := defaultZone(ctx, env, struct{}{})
	if current != s.Name {
		zone.add("make "+s.Name+" the default zone", "--set-default-zone="+s.Name).Reports("default", change(current, s.Name))
	}
	return zone.Plan, err
}

// Service defines a service, with exactly these ports and protocols.
type Service struct {
	Name      string   `arg:"name,required"` // The service.
	Ports     []string `arg:"ports"`         // Its ports, such as 22/tcp.
	Protocols []string `arg:"protocols"`     // Its protocols, such as igmp.
}

// Validate implements [state.Validator].
func (s Service) Validate() error { return check(s.Name, s.Ports) }

// Edits implements [state.Editor].
func (Service) Edits(env *module.Env) []string { return []string{reloadMark(env)} }

// Plan implements [state.State].
func (s Service) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	service, err := open(ctx, env, "service", s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	err = errors.Join(service.keep(ctx, "ports", "port", s.Ports, true), service.keep(ctx, "protocols", "protocol", s.Protocols, true))
	return service.Plan, errors.Join(err, service.reload())
}
