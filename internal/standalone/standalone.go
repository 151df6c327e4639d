// Package standalone opens a Salt directory for the public packages, doing what the command does before a run.
package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/data"
	_ "github.com/xssh/xssh/internal/builtin" // the functions that templates call
	"github.com/xssh/xssh/internal/inventory"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
)

// Directory is a site with its inventory.
type Directory struct {
	Site      *site.Site
	Inventory *inventory.Inventory
}

// Open reads the master config in a folder or, if it has only that, the minion config.
// Warnings go to the default logger. The caller closes the Site.
func Open(ctx context.Context, configDir string) (*Directory, error) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(configDir, name))
			return err == nil
		})
	}
	master, minion := has("master", "master.d"), has("minion", "minion.d")
	if !master && !minion && !has("roster") {
		return nil, fmt.Errorf("there is no master config, minion config or roster in %s", configDir)
	}
	cfg, err := config.Load(configDir, minion && !master)
	if err != nil {
		return nil, err
	}
	s, err := site.New(cfg, slog.Default())
	if err != nil {
		return nil, err
	}
	hosts, err := inventory.Read(ctx, s)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return &Directory{s, hosts}, nil
}

// Target returns a host as the config places it, with a copy of its own grains completed.
func (d *Directory) Target(host *inventory.Host, own *data.Map) data.Target {
	grains := data.Clone(own.Copy())
	host.CompleteGrains(grains)
	target := d.Inventory.Target(host, grains)
	target.Groups = slices.Clone(target.Groups)
	return target
}

// Complete adds to a target what the config and the inventory say about its id.
// Environments that it names count as saltenv= and pillarenv= do.
func (d *Directory) Complete(given data.Target) (data.Target, error) {
	if given.ID == "" {
		return given, errors.New("the target has no id")
	}
	host := d.Inventory.Host(given.ID)
	if err := host.Check(); err != nil {
		return given, err
	}
	target := d.Target(host, given.Grains)
	target.Groups = slices.Compact(slices.Sorted(slices.Values(append(target.Groups, given.Groups...))))
	if given.Saltenv != "" {
		if err := d.Inventory.ChooseSaltenv(&target, given.Saltenv); err != nil {
			return given, err
		}
	}
	target.Pillarenv = cmp.Or(given.Pillarenv, target.Pillarenv)
	return target, nil
}
