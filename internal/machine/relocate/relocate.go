// Package relocate lets a site read a repository's files from a copy of one of its commits.
package relocate

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
)

// Move says that what lies in a work tree is to be read from a copy. Both are real, absolute paths.
// The zero value moves nothing.
type Move struct{ WorkTree, Copy string }

// OptsKey is the option that carries a site's move.
const OptsKey = "__relocated__"

// Of returns the move that a site's options, or those of one of its hosts, carry.
func Of(opts *data.Map) Move {
	fields := opts.Map(OptsKey)
	if fields == nil {
		fields = opts.Map("__master_opts__").Map(OptsKey)
	}
	return Move{fields.Text("work_tree"), fields.Text("copy")}
}

// Store puts the move into options, for [Of].
func (m Move) Store(opts *data.Map) {
	opts.Set(OptsKey, data.NewMap("work_tree", m.WorkTree, "copy", m.Copy))
}

// Path returns where to read a path. One that leads into the work tree, even by a link, is in the copy.
// The links within the work tree are not followed, since the commit may have had others.
func (m Move) Path(path string) string {
	if m.Copy == "" || path == "" {
		return path
	}
	absolute, err := filepath.Abs(hostfs.Expand(path))
	if err != nil || hostfs.Within(absolute, m.Copy) {
		return path
	}
	start, rest := "/", absolute[1:]
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if start, err = filepath.EvalSymlinks(filepath.Join(start, name)); err != nil {
			break
		}
		if hostfs.Within(start, m.WorkTree) {
			return filepath.Join(m.Copy, strings.TrimPrefix(start, m.WorkTree), rest)
		}
	}
	return path
}

// IfCommitted is [Move.Path] for what may lie in the work tree without being in the repository, as secrets often do.
func (m Move) IfCommitted(path string) string {
	if moved := m.Path(path); moved != path && exists(moved) {
		return moved
	}
	return path
}

var absolutePaths = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s'"=:,(<])(~?/[^/\s'":,;|&<>()][^\s'":,;|&<>()]*)`)
})

// Text moves the absolute paths in a text, such as a shell line.
func (m Move) Text(text string) string {
	if m.Copy == "" || !strings.Contains(text, "/") {
		return text
	}
	if filepath.IsAbs(text) && exists(m.Path(text)) { // it may hold spaces
		return m.keepingSlash(text)
	}
	if strings.ContainsAny(m.WorkTree, ` '":,;|&<>()`) { // the pattern would take only its start
		text = strings.ReplaceAll(text, m.WorkTree+"/", m.Copy+"/")
	}
	return absolutePaths().ReplaceAllStringFunc(text, func(found string) string {
		at := strings.IndexAny(found, "~/")
		return found[:at] + m.keepingSlash(found[at:])
	})
}

func (m Move) keepingSlash(path string) string {
	moved := m.Path(path)
	if moved != path && strings.HasSuffix(path, "/") {
		return moved + "/"
	}
	return moved
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Restore undoes the move in a text, so that it names the work tree again.
func (m Move) Restore(text string) string {
	if m.Copy == "" {
		return text
	}
	return strings.ReplaceAll(text, m.Copy, m.WorkTree)
}

// Dir returns the folder that stands for the current one, or "" if that is not moved.
func (m Move) Dir() string {
	if dir := m.Path("."); dir != "." {
		return dir
	}
	return ""
}

// Command returns a command that runs the copy's programs, on the copy's files.
func (m Move) Command(command shell.Command) shell.Command {
	if m.Copy == "" {
		return command
	}
	moved := make([]string, len(command.Argv))
	for i, word := range command.Argv {
		moved[i] = m.Text(word)
	}
	if command.Argv, command.Dir = moved, m.Path(command.Dir); command.Dir == "" {
		command.Dir = m.Dir()
	}
	return command
}

// Args moves the paths among a function's arguments: the absolute ones, and a relative one that names a file on either side.
func (m Move) Args(args arg.List) arg.List {
	if m.Copy == "" {
		return args
	}
	move := func(text string) string {
		if !filepath.IsAbs(text) && strings.ContainsAny(strings.Trim(text, "./"), "./") && (exists(text) || exists(m.Path(text))) {
			return m.keepingSlash(text)
		}
		return m.Text(text)
	}
	args.Positional, _ = data.Items(InTexts(data.Tuple(args.Positional), move))
	if args.Keywords != nil {
		args.Keywords = InTexts(args.Keywords, move).(*data.Map)
	}
	return args
}

// InTexts returns a copy of a value, with change applied to each text in it but the keys.
func InTexts(v data.Value, change func(string) string) data.Value {
	var edit func(v data.Value, depth int) data.Value
	edit = func(v data.Value, depth int) data.Value {
		const deepest = 200 // a template may have put a value inside itself
		if text, ok := v.(string); ok {
			return change(text)
		} else if depth > deepest {
			return v
		}
		m, _ := v.(*data.Map)
		for key, value := range m.All() {
			m.Set(key, edit(value, depth+1))
		}
		items, _ := data.Items(v)
		for i, item := range items {
			items[i] = edit(item, depth+1)
		}
		return v
	}
	return edit(data.Clone(v), 0)
}
