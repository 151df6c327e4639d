// Package standalone opens a Salt directory for the public packages, doing what the command does before a run.
package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/config"
	_ "github.com/xssh/xssh/internal/library" // the functions that templates call
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/roster"
)

// Directory is a site with its inventory.
type Directory struct {
	*site.Site
	hosts map[string]*roster.Host
}

// Open reads the master config in a folder or, if it has none, the minion config.
// Warnings go to the default logger.
func Open(configDir string) (*Directory, error) {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(configDir, name))
		return err == nil
	}
	masterless := !has("master") && !has("master.d")
	if masterless && !has("minion") && !has("minion.d") {
		return nil, fmt.Errorf("%s has neither a master nor a minion config", configDir)
	}
	cfg, err := config.Load(configDir, masterless)
	if err != nil {
		return nil, err
	}
	s, err := site.New(cfg, slog.Default())
	if err != nil {
		return nil, err
	}
	inventory, err := roster.ForSite(context.Background(), s)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	d := &Directory{Site: s, hosts: map[string]*roster.Host{}}
	for _, host := range inventory.Hosts {
		d.hosts[host.ID] = host
	}
	groups := new(data.Map)
	for _, name := range slices.Sorted(maps.Keys(inventory.Groups)) {
		groups.Set(name, true)
	}
	cfg.Opts.Set("inventory_groups", groups)
	return d, nil
}

// Complete adds to a target what the config and the inventory say about it. A nil Directory adds nothing.
func (d *Directory) Complete(target data.Target) (data.Target, error) {
	if d == nil {
		return target, nil
	}
	if target.ID == "" {
		return target, errors.New("the target has no id")
	}
	opts, grains := d.Config.Opts, target.Grains.Copy()
	if d.Config.Masterless {
		grains.Update(opts.Map("grains"))
	}
	if host := d.hosts[target.ID]; host != nil {
		if host.Fault != nil {
			return target, host.Fault
		}
		target.Groups = slices.Concat(target.Groups, host.Groups)
		grains.Update(host.MinionOpts.Map("grains"))
		grains.Update(host.Grains)
	}
	grains.Set("id", target.ID)
	target.Grains = data.Clone(grains)
	target.Saltenv = cmp.Or(target.Saltenv, opts.Text("saltenv"))
	if data.Truth(opts.Get("pillarenv_from_saltenv")) {
		target.Pillarenv = cmp.Or(target.Pillarenv, target.Saltenv)
	}
	target.Pillarenv = cmp.Or(target.Pillarenv, opts.Text("pillarenv"))
	return target, nil
}
