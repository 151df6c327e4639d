package roster

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/site"
)

// terraformRoster has the salt_host resources of a state file.
func terraformRoster(_ context.Context, s *site.Site) (*listing, error) {
	path := rosterFile(s)
	if path == usualRosterFile(s) {
		path = relocate.Of(s.Config.Opts).Path("terraform.tfstate")
	}
	content, err := textenc.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the Terraform state: %w", err)
	}
	document, err := parseJSONOrYAML(path, content)
	if err != nil {
		return nil, err
	}
	state, _ := document.(*data.Map)
	if !state.Has("resources") && !state.Has("modules") {
		return nil, place{external.InFile(path), 1}.errorf("this is no Terraform state: it has neither resources nor modules")
	}
	l := new(listing)
	for _, attributes := range saltHosts(state) {
		e := entry{id: nameOf(attributes.Get("salt_id")), at: place{external.InFile(path), attributes.Line("salt_id")}}
		if e.id == "" {
			e.id, e.at.line = nameOf(attributes.Get("id")), attributes.Line("id")
		}
		flattened := new(data.Map)
		for _, f := range fieldsOf(attributes, e.at.locate) {
			// Terraform writes every attribute, set or not, and old states flatten maps.
			if key, ok := strings.CutPrefix(f.name, "minion_opts."); ok && key != "%" {
				flattened.Set(key, f.value)
			} else if setters[f.name] != nil && f.value != nil && f.value != "" {
				e.fields = append(e.fields, f)
			}
		}
		if flattened.Len() > 0 {
			e.fields = append(e.fields, field{name: "minion_opts", value: flattened, at: e.at})
		}
		l.hosts = append(l.hosts, e)
	}
	return l, nil
}

// saltHosts returns the attributes of each host, from a state of Terraform 0.12 or later, or of before.
func saltHosts(state *data.Map) []*data.Map {
	var hosts []*data.Map
	for _, resource := range mapsIn(state.Get("resources")) {
		for _, instance := range mapsIn(resource.Get("instances")) {
			if resource.Get("type") == "salt_host" && !instance.Has("deposed") {
				hosts = append(hosts, instance.Map("attributes"))
			}
		}
	}
	for _, module := range mapsIn(state.Get("modules")) {
		resources := module.Map("resources")
		for _, name := range resources.Keys() {
			if resource := resources.Map(name); resource.Get("type") == "salt_host" {
				hosts = append(hosts, resource.Map("primary").Map("attributes"))
			}
		}
	}
	return hosts
}

func mapsIn(list data.Value) []*data.Map {
	items, _ := data.Items(list)
	found := make([]*data.Map, len(items))
	for i, item := range items {
		found[i], _ = item.(*data.Map)
	}
	return found
}
