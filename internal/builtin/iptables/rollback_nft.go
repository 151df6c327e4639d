package iptables

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// No state changes the rules of nft, but a command or a service may, and --guard-login has to take that back.
func init() {
	state.RegisterSetting("tables of", state.Setting{Read: readNft, Restore: restoreNft, Firewalls: func() []string {
		return slices.DeleteFunc([]string{"nft"}, func(program string) bool { return shell.Which(program) == "" })
	}})
}

// nftTables returns the text of each table in a listing, by its first words, such as "table inet filter".
func nftTables(listing string) map[string]string {
	tables, name := map[string]string{}, ""
	for line := range strings.Lines(listing) {
		if words := strings.Fields(line); strings.HasPrefix(line, "table ") && len(words) > 2 {
			name = strings.Join(words[:3], " ")
		}
		if name != "" && !strings.HasPrefix(line, "#") {
			tables[name] += line
		}
	}
	return tables
}

// readNft leaves out the tables that others put back: firewalld's, and those of iptables, which nft can list but not load.
func readNft(ctx context.Context, _ *module.Env, program string) (string, error) {
	listing, err := shell.Output(ctx, program, "--stateless", "list", "ruleset")
	tables := nftTables(listing)
	for family, other := range map[string]string{"ip": "iptables-save", "ip6": "ip6tables-save"} {
		if !strings.Contains(listing, "table "+family+" ") || shell.Which(other) == "" {
			continue
		}
		saved, _ := shell.Output(ctx, other) // it names only the tables that it understands
		for line := range strings.Lines(saved) {
			if name, isTable := strings.CutPrefix(strings.TrimSpace(line), "*"); isTable {
				delete(tables, "table "+family+" "+name)
			}
		}
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if !strings.HasSuffix(name, " firewalld") {
			text.WriteString(tables[name])
		}
	}
	return text.String(), err
}

// restoreNft replaces the tables that differ, all in one step.
func restoreNft(ctx context.Context, env *module.Env, program, was string) error {
	now, err := readNft(ctx, env, program)
	if err != nil || now == was {
		return err
	}
	have, want := nftTables(now), nftTables(was)
	var script strings.Builder
	for name, table := range have {
		if table != want[name] {
			script.WriteString("delete " + name + "\n")
		}
	}
	for name, table := range want {
		if table != have[name] {
			script.WriteString("add " + name + "\ndelete " + name + "\n" + table)
		}
	}
	_, err = shell.Command{Argv: []string{program, "--file", "-"}, Stdin: strings.NewReader(script.String())}.Output(ctx)
	return err
}
