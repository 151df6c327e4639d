package roster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/external/reclass"
	"github.com/xssh/xssh/internal/external/saltclass"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/site"
)

type inventoryReader func(ctx context.Context, s *site.Site, source field) (*listing, error)

// inventories is the sources of ext_inventory.
var inventories = map[string]inventoryReader{
	"yaml":      yamlInventory,
	"cmd":       commandInventory,
	"ansible":   ansibleInventory,
	"reclass":   fromSource(reclass.ForSite),
	"saltclass": fromSource(saltclass.ForSite),
}

func readInventories(ctx context.Context, s *site.Site) ([]*listing, error) {
	at := placeAt(s.Config.Pos("ext_inventory"))
	var items []*data.Map
	if err := arg.Decode(&items, s.Config.Opts.Get("ext_inventory")); err != nil {
		return nil, at.errorf("ext_inventory must be a list of items such as `- yaml: inventory.yml`")
	}
	var listings []*listing
	var errs []error
	for _, item := range items {
		for _, source := range fieldsOf(item, at.locate) {
			l, err := readInventory(ctx, s, source)
			listings, errs = append(listings, l), append(errs, err)
		}
	}
	return listings, errors.Join(errs...)
}

func readInventory(ctx context.Context, s *site.Site, source field) (*listing, error) {
	read := inventories[source.name]
	if read == nil {
		known := strings.Join(slices.Sorted(maps.Keys(inventories)), ", ")
		return nil, source.at.errorf("xssh has no inventory source %q; it has %s", source.name, known)
	}
	l, err := read(ctx, s, source)
	if _, placed := errors.AsType[*diag.Error](err); placed {
		return nil, fmt.Errorf("%w (in the inventory source %s)", err, source.name)
	}
	if err != nil {
		return nil, source.at.errorf("the inventory source %s: %w", source.name, err)
	}
	l.source = source.name
	return l, nil
}

// findFile takes a relative path from the current folder, as Salt does, or else from the config folder.
func findFile(s *site.Site, options data.Value) (string, error) {
	path, ok := options.(string)
	if !ok || path == "" {
		return "", errors.New("it needs the path of a file")
	}
	path, _ = locateFile(s, path)
	return path, nil
}

func locateFile(s *site.Site, path string) (found string, besideConfig bool) {
	path, move := hostfs.Expand(path), relocate.Of(s.Config.Opts)
	if _, err := os.Stat(move.Path(path)); err != nil && !filepath.IsAbs(path) {
		beside := move.Path(filepath.Join(move.Restore(s.Config.Dir), path))
		if _, err := os.Stat(beside); err == nil {
			return beside, true
		}
	}
	return move.Path(path), false
}

func yamlInventory(_ context.Context, s *site.Site, source field) (*listing, error) {
	path, err := findFile(s, source.value)
	if err != nil {
		return nil, err
	}
	content, err := textenc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseInventory(path, content)
}

const commandTimeout = 60 * time.Second

func commandInventory(ctx context.Context, s *site.Site, source field) (*listing, error) {
	var given struct {
		Command data.Value `arg:"command|cmd,required"`
		Timeout float64    `arg:"timeout"`
	}
	if m, ok := source.value.(*data.Map); !ok {
		given.Command = source.value
	} else if _, err := arg.Bind(&given, arg.List{Keywords: m}); err != nil {
		return nil, err
	}
	words, err := asArguments(given.Command)
	if err != nil || len(words) == 0 || given.Timeout < 0 {
		return nil, errors.New("it needs a command, and may have a timeout in seconds")
	}
	command := shell.Command{Argv: words}
	if line, ok := given.Command.(string); ok {
		command.Argv = []string{"/bin/sh", "-c", line}
	}
	if _, besideConfig := locateFile(s, words[0]); strings.Contains(words[0], "/") && besideConfig {
		command.Dir = s.Config.Dir
	}
	output, err := askCommand(ctx, s, words[0], command, cmp.Or(clock.Seconds(given.Timeout), commandTimeout))
	if err != nil {
		return nil, err
	}
	return parseInventory("the output of "+words[0], output)
}

func askCommand(ctx context.Context, s *site.Site, name string, command shell.Command, timeout time.Duration) (string, error) {
	output, err := external.Commands{Timeout: timeout, Move: relocate.Of(s.Config.Opts)}.Output(ctx, name, command)
	if err == nil && strings.TrimSpace(output) == "" {
		err = fmt.Errorf("%s printed nothing; an empty inventory is {}", name)
	}
	return output, err
}

// inventoryJSON refuses a repeated key and keeps a number's spelling, as the YAML of an inventory does.
var inventoryJSON = jsonio.Loader{RefuseRepeats: true, Number: func(value data.Value, text string) data.Value {
	return yamlio.Spelled{Value: value, Text: text}
}}

// parseJSONOrYAML does not leave JSON to the YAML reader, which lacks its escapes for emoji.
func parseJSONOrYAML(name, text string) (data.Value, error) {
	if json.Valid([]byte(text)) {
		return inventoryJSON.Load(name, text)
	}
	return yamlio.Load(name, text, yamlio.Verbatim)
}

// parseInventory reads hosts: {ID: {fields}} and groups: {NAME: [ID, ...]}.
func parseInventory(name, text string) (*listing, error) {
	document, err := parseJSONOrYAML(name, text)
	if err != nil {
		return nil, err
	}
	top, err := needMap(document, place{external.InFile(name), 1}, "an inventory must be a map of hosts and groups")
	if err != nil {
		return nil, err
	}
	l := new(listing)
	for _, part := range fieldsOf(top, external.InFile(name)) {
		add := map[string]func(field) error{"hosts": l.addHost, "groups": l.addGroup}[part.name]
		if add == nil {
			return nil, part.at.errorf("an inventory has only hosts and groups, not %q", part.name)
		}
		items, err := needMap(part.value, part.at, part.name+" must be a map by name")
		if err != nil {
			return nil, err
		}
		for _, item := range fieldsOf(items, part.at.locate) {
			if err := add(item); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

func (l *listing) addHost(host field) error {
	e, err := entryOf(host)
	l.hosts = append(l.hosts, e)
	return err
}

func (l *listing) addGroup(f field) error {
	members, err := asNames(f.value)
	if f.name == "" {
		err = errors.New("has no name")
	}
	if err != nil {
		return f.at.errorf("the group %q %w", f.name, err)
	}
	l.groups = append(l.groups, group{name: f.name, at: f.at, members: members})
	return nil
}
