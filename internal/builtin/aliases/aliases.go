package aliases

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/builtin/config"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// file returns the path of the aliases file, which the setting aliases.file may change.
func file(env *module.Env) string {
	return config.Text(env, "aliases.file", env.SystemPath("/etc/aliases"))
}

// entry is an alias with the lines that continue it, or any other line.
type entry struct{ text, alias, target, comment string }

func parse(text string) []entry {
	var entries []entry
	for line := range strings.Lines(text) {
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

// check refuses an alias that would not read back as itself.
func check(alias string, targets []string) error {
	target := join(targets)
	if e := parse(alias + ": " + target)[0]; alias == "" || target == "" || e.alias != alias || e.target != target || strings.Contains(e.text, "\r") {
		return fmt.Errorf("the alias %q must be a name without a colon, and its target one line of text without a comment", alias)
	}
	return nil
}

func join(targets []string) string { return strings.TrimSpace(strings.Join(targets, ", ")) }

// with returns an aliases file in which the alias has the target; with none, it is gone.
func with(before, alias, target string) string {
	var text strings.Builder
	placed := target == ""
	for _, e := range parse(before) {
		switch {
		case e.alias != alias, alias == "":
			text.WriteString(e.text)
		case placed:
		case e.target == target:
			text.WriteString(e.text)
		default:
			text.WriteString(alias + ": " + target + e.comment + "\n")
		}
		placed = placed || e.alias == alias
	}
	if placed {
		return text.String()
	}
	return textedit.Ended(before) + alias + ": " + target + "\n"
}

// plan sets the targets of an alias, or with none removes it, and has the mail server read the file.
func plan(env *module.Env, alias string, targets []string) (*state.Plan, error) {
	path := file(env)
	before, err := hostfs.ReadIfAny(path)
	if err != nil {
		return nil, err
	}
	p, edit := new(state.Plan), new(state.Plan)
	edit.WriteFile(path, before, with(before, alias, join(targets)), atomicfile.Options{}).Reports("alias", alias)
	if shell.Which("newaliases") == "" {
		return edit, nil
	}
	// Without the note, the next run would find the alias in the file, though the server has never read it.
	note := state.Note{Env: env, Name: "newaliases"}
	if due, err := note.Read(); err != nil || due == "" && edit.Empty() {
		return p, err
	}
	if !edit.Empty() && !env.Test {
		p.Add("record that newaliases must be run", func(context.Context) error { return note.Write(path) })
	}
	p.Include(edit)
	step := p.Add("run newaliases", func(ctx context.Context) error {
		if _, err := shell.Output(ctx, "newaliases"); err != nil {
			return err
		}
		return note.Drop()
	})
	if edit.Empty() {
		step.Reports("newaliases", true)
	}
	return p, nil
}
