package hosts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/builtin/config"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("hosts.list_hosts", module.ReadsHost, struct{}{}, listHosts)
	module.Register("hosts.get_ip", module.ReadsHost, nameArgs{}, addressOf, module.Harmless)
	module.Register("hosts.get_alias", module.ReadsHost, addressArgs{}, namesOf)
	module.Register("hosts.has_pair", module.ReadsHost, pairArgs{}, hasPair, module.Harmless)
	module.Register("hosts.add_host", module.ChangesHost, pairArgs{}, addHost)
	module.Register("hosts.rm_host", module.ChangesHost, pairArgs{}, removeHost)
	module.Register("hosts.set_host", module.ChangesHost, lineArgs{}, setHost)
}

// file returns the path of the hosts file, which the setting hosts.file may change.
func file(env *module.Env) string {
	return config.Text(env, "hosts.file", env.SystemPath("/etc/hosts"))
}

func read(env *module.Env) (string, error) { return hostfs.ReadIfAny(file(env)) }

func editFile(ctx context.Context, env *module.Env, invalid error, change func(string) string) (bool, error) {
	_, unlock := hostfs.Lock(ctx, file(env))
	defer unlock()
	before, err := read(env)
	if err = errors.Join(invalid, err); err != nil {
		return false, err
	}
	if after := change(before); after != before {
		err = hostfs.WriteText(ctx, file(env), after)
	}
	return true, err
}

// listHosts returns the hosts file as a map from each address to its aliases and comment.
func listHosts(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	text, err := read(env)
	listed, comments := new(data.Map), 0
	for _, e := range parse(text) {
		switch {
		case e.Address == "":
			listed.Set(fmt.Sprint("comment-", comments), []string{e.Comment})
			comments++
		case e.Comment == "":
			listed.Set(e.Address, data.NewMap("aliases", e.Names))
		default:
			listed.Set(e.Address, data.NewMap("aliases", e.Names, "comment", e.Comment))
		}
	}
	return listed, err
}

type nameArgs struct {
	Name string `arg:"host,required"` // The name.
}

// addressOf returns the first address that the hosts file gives a name, or "".
func addressOf(_ context.Context, env *module.Env, a nameArgs) (string, error) {
	text, err := read(env)
	for _, e := range parse(text) {
		if slices.Contains(e.Names, a.Name) {
			return e.Address, nil
		}
	}
	return "", err
}

type addressArgs struct {
	Address string `arg:"ip,required"` // The address.
}

// namesOf returns the names that the hosts file gives an address.
func namesOf(_ context.Context, env *module.Env, a addressArgs) ([]string, error) {
	text, err := read(env)
	return find(text, a.Address).Names, err
}

type pairArgs struct {
	addressArgs
	Names []string `arg:"alias,required"` // One name, or several.
}

func (a pairArgs) name() string { return strings.Join(a.Names, " ") }

// hasPair reports whether the hosts file gives an address a name.
func hasPair(_ context.Context, env *module.Env, a pairArgs) (bool, error) {
	text, err := read(env)
	return find(text, a.Address).Has(a.name()), err
}

// addHost gives an address one more name.
func addHost(ctx context.Context, env *module.Env, a pairArgs) (bool, error) {
	return editFile(ctx, env, Entry{Address: a.Address, Names: a.Names}.Check(), func(text string) string {
		entry := find(text, a.Address)
		if entry.Has(a.name()) {
			return text
		}
		entry.Names = append(entry.Names, a.Names...)
		return with(text, entry)
	})
}

// removeHost takes a name from an address.
func removeHost(ctx context.Context, env *module.Env, a pairArgs) (bool, error) {
	return editFile(ctx, env, nil, func(text string) string { return without(text, a.Address, a.name()) })
}

type lineArgs struct {
	pairArgs
	Comment string `arg:"comment"` // A comment at the end of the line.
}

// setHost replaces all the names of an address.
func setHost(ctx context.Context, env *module.Env, a lineArgs) (bool, error) {
	entry := Entry{Address: a.Address, Names: strings.Fields(a.name()), Comment: a.Comment}
	return editFile(ctx, env, entry.Check(), func(text string) string { return withOnly(text, entry) })
}
