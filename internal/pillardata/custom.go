package pillardata

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// customModule loads a Python external pillar.
func customModule(s *site.Site, name string, settings data.Value) (fetchFunc, error) {
	runner, err := external.RunnerOf(s.Config.Opts)
	function := name + ".ext_pillar"
	missing := s.Plugins.Missing(plugin.Pillar, function, slices.Sorted(maps.Keys(builtins)))
	return func(ctx context.Context, c *compilation) (part, error) {
		if missing != nil {
			return part{}, missing
		}
		env := *c.env
		env.Files, env.Opts = s.Files, env.Opts.Copy()
		if !s.Config.Masterless {
			env.Opts.Set("id", controllerID(s))
		}
		args := arguments(settings)
		args.Positional = append([]data.Value{env.ID, env.Pillar}, args.Positional...)
		answer, err := runner.Python(ctx, &env, plugin.Pillar, function, args)
		if err != nil {
			return part{}, err
		}
		report, _ := answer.(*data.Map)
		returned := report.Get("returned")
		values, ok := returned.(*data.Map)
		if !ok && data.Truth(returned) {
			return part{}, fmt.Errorf("it returned %s, not a map", data.TypeName(returned))
		}
		return part{values: values.Copy(), layers: c.adoptEdits(name, report)}, nil
	}, err
}

// adoptEdits keeps what a module did to the pillar that it was handed, which in Salt is the real one.
func (c *compilation) adoptEdits(name string, report *data.Map) []layer {
	c.env.Pillar = c.env.Pillar.Copy()
	removed, _ := data.Items(report.Get("removed"))
	for _, key := range removed {
		c.env.Pillar.Delete(key)
	}
	c.env.Pillar.Update(report.Map("edited"))
	return c.single("ext_pillar "+name, report.Map("edited")).layers
}

// controllerID is what an external pillar finds in __opts__["id"], as on a master.
func controllerID(s *site.Site) string {
	if id := s.Config.Opts.Text("id"); id != "" {
		return id
	}
	hostname, _ := os.Hostname()
	return hostname + "_master"
}
