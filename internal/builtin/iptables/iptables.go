package iptables

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Family is ipv4 or ipv6; empty means ipv4.
type Family string

// Decode implements [arg.Decoder].
func (f *Family) Decode(v data.Value) error {
	if v != nil && v != "ipv4" && v != "ipv6" {
		return fmt.Errorf("must be ipv4 or ipv6, not %s", data.Repr(v))
	}
	return arg.Decode((*string)(f), v)
}

func (f Family) program() string {
	if f == "ipv6" {
		return "ip6tables"
	}
	return "iptables"
}

// Table is the arguments that choose a table.
type Table struct {
	Table  string `arg:"table"`          // The table; filter unless given.
	Family Family `arg:"family,keyword"` // ipv4 or ipv6; ipv4 unless given.
}

// lockPath stands for the rules in force in [hostfs.Lock]. They are checked, changed and saved by separate commands.
func lockPath(env *module.Env) string { return env.SystemPath("/run/xtables.lock") }

// Edits implements [state.Editor].
func (Table) Edits(env *module.Env) []string { return []string{lockPath(env)} }

// filter is the default table.
var filter = Table{Table: "filter", Family: "ipv4"}

// Run runs a command such as --append on a chain, or without one on the whole table.
func (t Table) Run(ctx context.Context, command, chain string, args ...string) (string, error) {
	if err := shell.CheckOperands("the table and the chain", t.Table, chain); err != nil {
		return "", err
	}
	if command != "--check" && command != "--list-rules" {
		if err := state.BeforeSetting(ctx, rulesSetting, t.Family.program()); err != nil {
			return "", err
		}
	}
	argv := []string{t.Family.program(), "--wait", "--table", t.Table, command}
	if chain != "" {
		argv = append(argv, chain)
	}
	return shell.Output(ctx, append(argv, args...)...)
}

// absent reports whether iptables failed for want of a rule, chain or set, and not for a fault.
func absent(err error) bool {
	exit, ok := errors.AsType[*shell.ExitError](err)
	return ok && exit.Code <= 2 && slices.ContainsFunc(
		[]string{"Bad rule", "No chain/target/match", "does not exist", "Couldn't load target", "doesn't exist"},
		func(words string) bool { return strings.Contains(exit.Stderr, words) })
}

// Has reports whether a chain has a rule.
func (t Table) Has(ctx context.Context, chain string, rule []string) (bool, error) {
	_, err := t.Run(ctx, "--check", chain, rule...)
	if absent(err) {
		return false, nil
	}
	return err == nil, err
}

// Chain is what a chain holds.
type Chain struct {
	Exists bool
	Policy string // only a built-in chain has one
	Rules  []string
}

// Chain reads a chain; with no name, the rules of all.
func (t Table) Chain(ctx context.Context, name string) (chain Chain, err error) {
	printed, err := t.Run(ctx, "--list-rules", "")
	for line := range strings.Lines(printed) {
		if words := strings.Fields(line); len(words) > 1 && (words[1] == name || name == "") {
			chain.Exists = true
			if words[0] == "-A" {
				chain.Rules = append(chain.Rules, strings.TrimSpace(line))
			} else if words[0] == "-P" && len(words) > 2 {
				chain.Policy = words[2]
			}
		}
	}
	return chain, err
}

// Insert puts a rule at a position from 1. A negative one counts from the end, where -1 is just before the last rule.
func (t Table) Insert(ctx context.Context, chain string, position int, rule []string) error {
	if position < 0 {
		current, err := t.Chain(ctx, chain)
		if err != nil {
			return err
		}
		position = max(len(current.Rules)+position+1, 1)
	}
	_, err := t.Run(ctx, "--insert", chain, append([]string{strconv.Itoa(position)}, rule...)...)
	return err
}

// SavedIn returns the file from which the host restores its rules at boot.
func (f Family) SavedIn(env *module.Env) (string, error) {
	files, known := map[string][2]string{
		"Debian": {"/etc/iptables/rules.v4", "/etc/iptables/rules.v6"},
		"RedHat": {"/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"},
		"Arch":   {"/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"},
		"Void":   {"/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"},
		"Alpine": {"/etc/iptables/rules-save", "/etc/iptables/rules6-save"},
		"Gentoo": {"/var/lib/iptables/rules-save", "/var/lib/ip6tables/rules-save"},
	}[env.Grains.Text("os_family")]
	switch {
	case !known:
		return "", errors.New("this system has no usual file for saved rules: name one")
	case f == "ipv6":
		return env.SystemPath(files[1]), nil
	}
	return env.SystemPath(files[0]), nil
}

// Dump returns the rules in force, less the lines that the setting iptables.save_filters matches.
func (f Family) Dump(ctx context.Context, env *module.Env) (string, error) {
	setting, errSetting := env.Call(ctx, "config.option", arg.Of("iptables.save_filters"))
	printed, err := shell.Output(ctx, f.program()+"-save")
	if err = errors.Join(err, errSetting); err != nil || !data.Truth(setting) {
		return printed, err
	}
	var kept strings.Builder
	for line := range strings.Lines(printed) {
		dropped := false
		for _, pattern := range textedit.Chunks(setting) {
			found, err := textedit.Search(pattern, 0, line)
			if err != nil {
				return "", fmt.Errorf("iptables.save_filters: %w", err)
			}
			dropped = dropped || found
		}
		if !dropped {
			kept.WriteString(line)
		}
	}
	return kept.String(), nil
}

// Save writes the rules in force to a file.
func (f Family) Save(ctx context.Context, env *module.Env, path string) error {
	ctx, unlock := hostfs.Lock(ctx, lockPath(env))
	defer unlock()
	text, err := f.Dump(ctx, env)
	if err == nil {
		err = hostfs.MkdirAll(ctx, filepath.Dir(path), 0o755)
	}
	if err != nil {
		return err
	}
	return hostfs.WriteText(ctx, path, text)
}

// essence returns saved rules without their dates and counters.
func essence(saved string) string {
	var kept strings.Builder
	for line := range strings.Lines(saved) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, ":") {
			line, _, _ = strings.Cut(line, " [")
		}
		if line != "" && line[0] != '#' {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}
