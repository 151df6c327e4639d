// Package custom is the external pillars and top modules that a tree has in Python.
package custom

import (
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// Pillar is a Python external pillar.
type Pillar struct {
	site     *site.Site
	commands external.Commands
	name     string
	settings data.Value
	missing  error
}

// NewPillar returns the module of that name. If the tree has none, every host fails, with a hint from builtins.
func NewPillar(s *site.Site, name string, settings data.Value, builtins []string) (*Pillar, error) {
	commands, err := external.CommandsOf(s.Config.Opts)
	return &Pillar{s, commands, name, settings, s.Plugins.Missing(plugin.Pillar, name+".ext_pillar", builtins)}, err
}

// PillarFor implements [external.Pillar].
func (p *Pillar) PillarFor(ctx context.Context, env *module.Env) (answer external.PillarData, _ error) {
	if p.missing != nil {
		return answer, p.missing
	}
	own := *env
	own.Files, own.Opts = p.site.Files, env.Opts.Copy()
	if !p.site.Config.Masterless {
		own.Opts.Set("id", p.site.ControllerID()) // as on a master
	}
	args := external.Arguments(p.settings)
	args.Positional = append([]data.Value{env.ID, env.Pillar}, args.Positional...)
	reply, err := p.commands.Python(ctx, &own, plugin.Pillar, p.name+".ext_pillar", args)
	if err != nil {
		return answer, err
	}
	report, _ := reply.(*data.Map)
	returned := report.Get("returned")
	values, ok := returned.(*data.Map)
	if !ok && data.Truth(returned) {
		return answer, fmt.Errorf("it returned %s, not a map", data.TypeName(returned))
	}
	env.Pillar = withEdits(env.Pillar, report)
	edits := external.Origin{Values: report.Map("edited"), Pos: external.Named("ext_pillar " + p.name)}
	return external.PillarData{Values: values.Copy(), Origins: slices.Values([]external.Origin{edits})}, nil
}

// withEdits keeps what a module did to the pillar that it was handed, which in Salt is the real one.
func withEdits(pillar, report *data.Map) *data.Map {
	pillar = pillar.Copy()
	removed, _ := data.Items(report.Get("removed"))
	for _, key := range removed {
		pillar.Delete(key)
	}
	pillar.Update(report.Map("edited"))
	return pillar
}
