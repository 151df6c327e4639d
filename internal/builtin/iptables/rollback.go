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

// rulesSetting is all the rules in force of one family. It is named after the program.
const rulesSetting = "rules of"

func init() {
	state.RegisterSetting(rulesSetting, state.Setting{Read: readRules, Restore: restoreRules, Firewalls: func() []string {
		return slices.DeleteFunc([]string{"iptables", "ip6tables"}, func(program string) bool { return shell.Which(program+"-save") == "" })
	}})
}

// tablesIn returns the lines of each table in saved rules. It leaves out what a table has without anyone's doing.
func tablesIn(saved string) map[string]string {
	tables, name := map[string]string{}, ""
	for line := range strings.Lines(essence(saved)) {
		switch {
		case line[0] == '*':
			name = line
		case line != "COMMIT\n" && (line[0] != ':' || !strings.HasSuffix(line, " ACCEPT\n")):
			tables[name] += line
		}
	}
	return tables
}

func readRules(ctx context.Context, _ *module.Env, program string) (string, error) {
	printed, err := shell.Output(ctx, program+"-save")
	var rules strings.Builder
	tables := tablesIn(printed)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		rules.WriteString(name + tables[name] + "COMMIT\n")
	}
	return rules.String(), err
}

// restoreRules replaces the tables that differ, each in one step.
func restoreRules(ctx context.Context, env *module.Env, program, was string) error {
	now, err := readRules(ctx, env, program)
	if err != nil || now == was {
		return err
	}
	have, want := tablesIn(now), tablesIn(was)
	all := maps.Clone(have)
	maps.Copy(all, want)
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if have[name] == want[name] {
			continue
		}
		script.WriteString(name)
		// A policy that is not named would stay.
		for line := range strings.Lines(have[name]) {
			if chain, drops := strings.CutSuffix(line, " DROP\n"); drops && line[0] == ':' && !strings.Contains("\n"+want[name], "\n"+line) {
				script.WriteString(chain + " ACCEPT\n")
			}
		}
		script.WriteString(want[name] + "COMMIT\n")
	}
	_, err = shell.Command{Argv: []string{program + "-restore", "--wait"}, Stdin: strings.NewReader(script.String())}.Output(ctx)
	return err
}
