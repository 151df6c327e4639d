package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/ssh/hostkeys"
	"github.com/xssh/xssh/internal/ssh/sshconfig"
)

var rosters = map[string]func(context.Context, *site.Site) (*listing, error){
	"flat":          flatRoster,
	"dir":           dirRoster,
	"sshconfig":     sshConfigRoster,
	"sshknownhosts": knownHostsRoster,
	"ansible":       ansibleRoster,
	"terraform":     terraformRoster,
}

func readRosters(ctx context.Context, s *site.Site) ([]*listing, error) {
	at := placeAt(s.Config.Pos("roster"))
	names, err := asNames(s.Config.Opts.Get("roster"))
	if err != nil {
		return nil, at.errorf("roster %w", err)
	}
	if len(names) == 0 {
		names = []string{"flat"}
	}
	var listings []*listing
	for _, name := range names {
		read := rosters[name]
		if read == nil {
			return nil, at.errorf("xssh does not support the roster %q; it has %s", name, strings.Join(slices.Sorted(maps.Keys(rosters)), ", "))
		}
		l, err := read(ctx, s)
		if err != nil {
			return nil, err
		}
		if l.source = name; name == "flat" {
			l.source = "roster"
		}
		listings = append(listings, l)
	}
	return listings, nil
}

func pathSetting(s *site.Site, key, fallback string) string {
	return relocate.Of(s.Config.Opts).Path(hostfs.Expand(cmp.Or(s.Config.Opts.Text(key), fallback)))
}

func usualRosterFile(s *site.Site) string { return filepath.Join(s.Config.Dir, "roster") }

func rosterFile(s *site.Site) string { return pathSetting(s, "roster_file", usualRosterFile(s)) }

func flatRoster(ctx context.Context, s *site.Site) (*listing, error) {
	path, l := rosterFile(s), new(listing)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && path == usualRosterFile(s) {
		if !data.Truth(s.Config.Opts.Get("ext_inventory")) {
			s.Log.Warn("there is no roster at " + path)
		}
		return l, nil
	}
	hosts, locate, err := renderMap(ctx, s.Env(data.Target{}), path, "a roster must be a map of host ids")
	if err != nil {
		return nil, err
	}
	for _, host := range fieldsOf(hosts, locate) {
		e, err := entryOf(host)
		if err != nil {
			return nil, err
		}
		l.hosts = append(l.hosts, e)
	}
	return l, nil
}

// rosterGroups lets a masterless run of a salt-ssh folder see the same groups.
// Nothing else in that roster concerns it, so a fault there fails only what asks for a group.
func rosterGroups(ctx context.Context, s *site.Site) ([]*listing, error) {
	if _, err := os.Stat(rosterFile(s)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	listings, err := readRosters(ctx, s)
	for _, l := range listings {
		for i, e := range l.hosts {
			for _, f := range e.fields {
				if diag.Slip(f.name, []string{"groups"}) != "" {
					err = errors.Join(err, f.at.errorf("%w", diag.Misspelt("roster field", f.name, "groups")))
				}
			}
			groups := slices.DeleteFunc(e.fields, func(f field) bool { return f.name != "groups" })
			l.hosts[i] = entry{id: e.id, at: e.at, fields: groups}
		}
	}
	return listings, err
}

func renderMap(ctx context.Context, env *module.Env, path, what string) (*data.Map, locator, error) {
	content, err := textenc.ReadFile(path)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the roster: %w", err)
	}
	document, err := render.Data(ctx, env, render.Source{
		Ref: fileserver.Ref{Saltenv: "base"}, Name: path, Text: content, Roster: true,
	})
	if err != nil {
		return nil, nil, err
	}
	m, err := needMap(document.Value, placeAt(diag.Pos{File: path, Line: 1}), what)
	return m, document.Pos, err
}

// dirRoster has a file of fields for each host.
func dirRoster(ctx context.Context, s *site.Site) (*listing, error) {
	dir := pathSetting(s, "roster_dir", filepath.Join(s.Config.Dir, "roster.d"))
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read roster_dir: %w", err)
	}
	l, env := new(listing), s.Env(data.Target{})
	for _, file := range files {
		id, path := file.Name(), filepath.Join(dir, file.Name())
		if info, err := os.Stat(path); err == nil && info.IsDir() || strings.HasPrefix(id, ".") || strings.HasSuffix(id, "~") {
			continue
		}
		fields, locate, err := renderMap(ctx, env, path, "a file in roster_dir must be a map of roster fields")
		if err != nil {
			return nil, err
		}
		e := entry{id: id, at: placeAt(diag.Pos{File: path})}
		if domain := s.Config.Opts.Text("roster_domain"); domain != "" {
			e.fields = []field{{name: "host", value: id + "." + domain, at: e.at}}
		}
		e.fields = append(e.fields, fieldsOf(fields, locate)...)
		l.hosts = append(l.hosts, e)
	}
	return l, nil
}

// sshConfigRoster leaves each alias as the address, so that the rest of its block applies when it is dialled.
func sshConfigRoster(ctx context.Context, s *site.Site) (*listing, error) {
	parsed, err := sshconfig.Load(pathSetting(s, "ssh_config_file", "~/.ssh/config"))
	if err != nil {
		return nil, err
	}
	l := new(listing)
	for _, alias := range parsed.Aliases() {
		settings, err := parsed.Resolve(ctx, alias.Name, "root", nil)
		if err != nil {
			return nil, err
		}
		e := entry{id: alias.Name, at: placeAt(alias.Pos)}
		e.fields = []field{{name: "host", value: alias.Name, at: e.at}}
		for _, names := range [][2]string{{"user", "user"}, {"port", "port"}, {"identityfile", "priv"}} {
			if option, ok := settings.Lookup(names[0]); ok {
				e.fields = append(e.fields, field{name: names[1], value: option.Args[0], at: placeAt(option.Pos)})
			}
		}
		l.hosts = append(l.hosts, e)
	}
	return l, nil
}

// knownHostsRoster has the names that are neither hashed nor patterns.
func knownHostsRoster(_ context.Context, s *site.Site) (*listing, error) {
	path := pathSetting(s, "ssh_known_hosts_file", "")
	if path == "" {
		return nil, errors.New("the roster sshknownhosts needs the setting ssh_known_hosts_file")
	}
	file, err := hostkeys.Load(path)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read ssh_known_hosts_file: %w", err)
	}
	l := new(listing)
	for name, pos := range file.Names() {
		e := entry{id: name, at: placeAt(pos)}
		e.fields = []field{{name: "host", value: name, at: e.at}}
		if address, port, err := net.SplitHostPort(name); err == nil {
			e.fields = []field{{name: "host", value: address, at: e.at}, {name: "port", value: port, at: e.at}}
		}
		l.hosts = append(l.hosts, e)
	}
	return l, nil
}
