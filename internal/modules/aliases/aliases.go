// Package aliases edits the mail aliases file, and holds the aliases functions.
package aliases

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/hostfs"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/modules/config"
	"github.com/xssh/xssh/internal/shell"
)

func init() {
	module.Register("aliases.list_aliases", module.ReadsHost, struct{}{}, listAliases)
	module.Register("aliases.get_target", module.ReadsHost, aliasArgs{}, getTarget)
	module.Register("aliases.has_target", module.ReadsHost, targetArgs{}, hasTarget)
	module.Register("aliases.set_target", module.ChangesHost, targetArgs{}, setTarget)
	module.Register("aliases.rm_alias", module.ChangesHost, aliasArgs{}, removeAlias)
}

// File is an aliases file as it was read.
type File struct{ Path, Text string }

// Read returns the aliases file, whose path the setting aliases.file may change.
func Read(env *module.Env) (f File, err error) {
	f.Path = config.Text(env, "aliases.file", "/etc/aliases")
	f.Text, err = hostfs.ReadIfAny(f.Path)
	return f, err
}

// entry is an alias with the lines that continue it, or any other line.
type entry struct{ text, alias, target, comment string }

func (f File) entries() []entry {
	var entries []entry
	for line := range strings.Lines(f.Text) {
		content, comment := strings.TrimRight(line, " \t\r\n"), ""
		if at := strings.Index(strings.ReplaceAll(" "+content, "\t", " "), " #"); at >= 0 {
			kept := strings.TrimRight(content[:at], " \t")
			content, comment = kept, content[len(kept):]
		}
		last := len(entries) - 1
		if content != "" && (line[0] == ' ' || line[0] == '\t') && last >= 0 && entries[last].alias != "" {
			entries[last].text += line
			entries[last].target = strings.TrimSpace(entries[last].target + " " + strings.TrimSpace(content))
			continue
		}
		e := entry{text: line}
		if alias, target, ok := strings.Cut(content, ":"); ok {
			e = entry{line, strings.TrimSpace(alias), strings.TrimSpace(target), comment}
		}
		entries = append(entries, e)
	}
	return entries
}

// With returns the file's text with an alias set to the targets, or with no target removed.
func (f File) With(alias string, targets ...string) (string, error) {
	target := strings.TrimSpace(strings.Join(targets, ", "))
	if alias == "" || strings.ContainsAny(alias, ":#\r\n") || strings.ContainsAny(target, "\r\n") || targets != nil && target == "" {
		return "", fmt.Errorf("the alias %q must be a name without a colon, and its target one line of text", alias)
	}
	var text strings.Builder
	placed := target == ""
	for _, e := range f.entries() {
		switch {
		case e.alias != alias:
			text.WriteString(e.text)
		case placed:
		case e.target == target:
			text.WriteString(e.text)
		default:
			text.WriteString(alias + ": " + target + e.comment + "\n")
		}
		placed = placed || e.alias == alias
	}
	if !placed {
		if f.Text != "" && !strings.HasSuffix(f.Text, "\n") {
			text.WriteString("\n")
		}
		text.WriteString(alias + ": " + target + "\n")
	}
	return text.String(), nil
}

// Replace writes the file, and has the mail server read it. As in Salt, that
// the server then complains is only a warning: it may not be set up yet.
func (f File) Replace(ctx context.Context, text string) (warnings []string, err error) {
	if err := hostfs.WriteText(f.Path, text); err != nil || shell.Which("newaliases") == "" {
		return nil, err
	}
	if _, err := shell.Output(ctx, "newaliases"); err != nil {
		warnings = append(warnings, err.Error())
	}
	return warnings, nil
}

// listAliases returns the target of every mail alias.
func listAliases(_ context.Context, env *module.Env, _ struct{}) (*data.Map, error) {
	f, err := Read(env)
	targets := new(data.Map)
	for _, e := range f.entries() {
		if e.alias != "" {
			targets.Set(e.alias, e.target)
		}
	}
	return targets, err
}

type aliasArgs struct {
	Alias string `arg:"alias,required"` // The alias.
}

func (a aliasArgs) set(ctx context.Context, env *module.Env, targets ...string) (bool, error) {
	f, err := Read(env)
	if err != nil {
		return false, err
	}
	text, err := f.With(a.Alias, targets...)
	if err != nil || text == f.Text {
		return true, err
	}
	warnings, err := f.Replace(ctx, text)
	for _, warning := range warnings {
		env.Log.Warn(warning)
	}
	return true, err
}

// getTarget returns where an alias's mail goes, or "".
func getTarget(ctx context.Context, env *module.Env, a aliasArgs) (string, error) {
	targets, err := listAliases(ctx, env, struct{}{})
	return targets.Text(a.Alias), err
}

// removeAlias removes a mail alias.
func removeAlias(ctx context.Context, env *module.Env, a aliasArgs) (bool, error) {
	return a.set(ctx, env)
}

type targetArgs struct {
	aliasArgs
	Targets []string `arg:"target,required"` // Where its mail goes: one address, or several.
}

// hasTarget reports whether an alias has exactly that target.
func hasTarget(ctx context.Context, env *module.Env, a targetArgs) (bool, error) {
	target, err := getTarget(ctx, env, a.aliasArgs)
	return target != "" && target == strings.Join(a.Targets, ", "), err
}

// setTarget adds or changes a mail alias.
func setTarget(ctx context.Context, env *module.Env, a targetArgs) (bool, error) {
	return a.set(ctx, env, a.Targets...)
}
