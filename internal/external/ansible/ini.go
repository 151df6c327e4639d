package ansible

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
)

func (r *reader) readINI(path, text string) error {
	current, kind, pos := r.groups[Ungrouped], "hosts", diag.Pos{File: path}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for line := range strings.Lines(text) {
		pos.Line++
		line = strings.TrimSpace(line)
		header, isHeader := sectionHeader(line)
		var err error
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
			err = errors.New("this line is not UTF-8 text; save the file in that encoding")
		case isHeader:
			current, kind, err = r.section(header, pos)
		case kind == "hosts":
			err = r.hostLine(current, line, pos)
		case kind == "vars":
			err = current.varLine(line, pos)
		default:
			err = r.childLine(current, line, pos)
		}
		if _, placed := errors.AsType[*diag.Error](err); placed {
			return err
		}
		if err != nil {
			return &diag.Error{Pos: pos, Err: cmp.Or(textenc.CheckSpaces(withoutComment(line)), err)}
		}
	}
	return nil
}

// sectionHeader tells [web] from a host such as [a:c].example.com or [::1]:22.
func sectionHeader(line string) (string, bool) {
	inside, rest, closed := strings.Cut(line, "]")
	rest = strings.TrimSpace(rest)
	return strings.TrimPrefix(inside, "["), strings.HasPrefix(line, "[") && closed && (rest == "" || rest[0] == '#' || rest[0] == ';')
}

func (r *reader) section(header string, pos diag.Pos) (*group, string, error) {
	name, kind, found := strings.Cut(strings.TrimSpace(header), ":")
	if !found {
		kind = "hosts"
	}
	if !isGroupName(name) || kind != "hosts" && kind != "vars" && kind != "children" {
		return nil, "", fmt.Errorf("the section [%s] must be [GROUP], [GROUP:vars] or [GROUP:children], with no space in the name", header)
	}
	g := r.group(name, pos)
	g.declared = g.declared || kind != "vars"
	return g, kind, nil
}

func isGroupName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(" :[]=", r) })
}

// swallowedVar matches a variable that a false space has made a part of its neighbour, or given another name.
var swallowedVar = regexp.MustCompile(textenc.FalseSpace + `\w+=`)

func (r *reader) hostLine(g *group, line string, pos diag.Pos) error {
	words, err := shlex.Split(withoutComment(line))
	if err != nil || len(words) == 0 {
		return err
	}
	if strings.ContainsAny(words[0], "=,`<>{}\"'") {
		return errors.New("this line must start with the name of one host; a group's variables go under [GROUP:vars]")
	}
	var vars []Var
	for i, word := range words[1:] {
		name, value, found := strings.Cut(word, "=")
		if swallowed := swallowedVar.FindString(word); swallowed != "" {
			return textenc.CheckSpaces(swallowed)
		}
		if !found || name == "" {
			// The word is not quoted, since it may be half of a password.
			return fmt.Errorf("word %d of this line must be name=value, with no space around the = and quotes around other spaces", i+2)
		}
		vars = append(vars, Var{name, iniValue(value), pos})
	}
	return r.addHosts(g, words[0], vars, pos)
}

// withoutComment cuts a line at a # or ; that starts a word outside quotes.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case (c == '#' || c == ';') && i > 0 && (line[i-1] == ' ' || line[i-1] == '\t'):
			return line[:i]
		}
	}
	return line
}

func (g *group) varLine(line string, pos diag.Pos) error {
	name, value, found := strings.Cut(line, "=")
	if name = strings.TrimSpace(name); !found || !isGroupName(name) {
		return fmt.Errorf("a line under [%s:vars] must be name=value", g.name)
	}
	if !strings.Contains(name, "pass") {
		value = withoutComment(value)
	}
	g.vars = append(g.vars, Var{name, iniValue(strings.TrimSpace(value)), pos})
	return nil
}

func (r *reader) childLine(parent *group, line string, pos diag.Pos) error {
	name := strings.TrimSpace(withoutComment(line))
	if !isGroupName(name) {
		return fmt.Errorf("a line under [%s:children] must be the name of one group", parent.name)
	}
	child := r.group(name, pos)
	child.parents = append(child.parents, parent)
	return nil
}

// iniValue reads the simple Python literals: quoted text, True, False and whole numbers.
func iniValue(text string) data.Value {
	if last := len(text) - 1; last > 0 && (text[0] == '"' || text[0] == '\'') && strings.IndexByte(text[1:], text[0]) == last-1 {
		return text[1:last]
	}
	if text == "True" || text == "False" || text != "" && text[0] != '0' && strings.Trim(text, "0123456789") == "" {
		return yamlio.Spelled{Value: yamlio.ParseArg(text), Text: text}
	}
	return text
}
