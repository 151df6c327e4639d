package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/pyre"
)

// Line inserts, replaces or deletes a line. Its patterns match as regular expressions or as plain text.
type Line struct {
	Content  arg.Opt[string] `arg:"content"`        // The line.
	Match    string          `arg:"match"`          // The line to replace or delete; content unless given.
	Mode     string          `arg:"mode"`           // One of ensure, replace, delete and insert.
	Location string          `arg:"location"`       // Where to insert: start or end.
	Before   string          `arg:"before"`         // The one line that the content goes before.
	After    string          `arg:"after"`          // The one line that the content goes after.
	Indent   bool            `arg:"indent,keyword"` // Indent the content like the line next to it.
}

// Check refuses arguments that fit no text.
func (l Line) Check() error {
	switch mode := strings.ToLower(l.Mode); {
	case !slices.Contains([]string{"ensure", "replace", "delete", "insert"}, mode):
		return fmt.Errorf("the mode must be ensure, replace, delete or insert, not %q", l.Mode)
	case mode != "delete" && !l.Content.Set:
		return errors.New("content is required unless the mode is delete")
	case mode == "insert" && !slices.Contains([]string{"", "start", "end"}, l.Location):
		return fmt.Errorf("the location must be start or end, not %q", l.Location)
	}
	return nil
}

// Apply returns the edited text.
func (l Line) Apply(text string) (string, error) {
	err := l.Check()
	if err != nil {
		return "", err
	}
	var lines []string
	if text != "" {
		lines = splitLines(text)
	}
	switch mode := strings.ToLower(l.Mode); {
	case mode == "replace", mode == "delete":
		lines, err = l.rewrite(lines, mode == "delete")
	case mode == "insert" && l.Location != "":
		lines = l.atLocation(lines, newlineOf(text))
	default:
		lines, err = l.atAnchors(lines, mode == "ensure")
	}
	return joinLines(lines, newlineOf(text)), err
}

// MayRepeat reports whether the arguments can ask for a change to any text, however often it has been edited.
func (l Line) MayRepeat() bool {
	return strings.EqualFold(l.Mode, "replace") || strings.EqualFold(l.Mode, "insert") && l.Location != ""
}

// ApplyToAll is Apply, but deletes every line that matches, and not only those like the first.
func (l Line) ApplyToAll(text string) (string, error) {
	if !strings.EqualFold(l.Mode, "delete") {
		return l.Apply(text)
	}
	lines := splitLines(text)
	found, err := l.targets(lines)
	for _, i := range found {
		lines[i] = ""
	}
	return strings.Join(lines, ""), err
}

// splitLines leaves room for one more line. As in Salt, an empty line follows the final newline.
func splitLines(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+2), strings.SplitAfterSeq(text, "\n"))
}

// joinLines ends each line but the last that lacks a newline, as the line above it ends.
func joinLines(lines []string, newline string) string {
	for i := range len(lines) - 1 {
		switch {
		case strings.HasSuffix(lines[i], "\r\n"):
			newline = "\r\n"
		case strings.HasSuffix(lines[i], "\n"):
			newline = "\n"
		default:
			lines[i] = strings.TrimRightFunc(lines[i], unicode.IsSpace) + newline
		}
	}
	return strings.Join(lines, "")
}

// targets returns the lines that could be replaced or deleted.
func (l Line) targets(lines []string) ([]int, error) {
	if l.Before == "" && l.After == "" {
		l.Match = cmp.Or(l.Match, l.Content.Value)
	}
	return matching(lines, l.Match)
}

func (l Line) rewrite(lines []string, remove bool) ([]string, error) {
	found, err := l.targets(lines)
	if err != nil || len(found) == 0 {
		return lines, err
	}
	first := lines[found[0]]
	if remove {
		return slices.DeleteFunc(lines, func(line string) bool { return line == first }), nil
	}
	if l.height() == 1 || !l.covers(lines, found[0]) {
		lines[found[0]] = l.like(first)
	}
	return lines, nil
}

func (l Line) atLocation(lines []string, newline string) []string {
	switch {
	case l.Location == "start":
		return slices.Insert(lines, 0, strings.TrimRightFunc(l.Content.Value, unicode.IsSpace)+newline)
	case len(lines) == 0:
		return []string{l.Content.Value}
	}
	return append(lines, l.like(lines[len(lines)-1]))
}

// atAnchors puts the content by the lines that before and after name. With
// ensure it is indented like the line above, and replaces a line between the two.
func (l Line) atAnchors(lines []string, ensure bool) ([]string, error) {
	before, after, err := l.anchors(lines)
	switch {
	case err != nil:
		return nil, err
	case before < 0:
		return l.place(lines, after+1, after+1, lines[after]), nil
	case after < 0 && ensure:
		return l.place(lines, before, before-l.height(), lines[(before+len(lines)-1)%len(lines)]), nil
	case after < 0, !ensure:
		return l.place(lines, before, before-l.height(), lines[before]), nil
	case l.height() > 1 && before == after+1+l.height() && l.isAt(lines, after+1):
		return lines, nil
	case slices.ContainsFunc(lines, func(line string) bool { return strings.TrimLeftFunc(line, unicode.IsSpace) == l.Content.Value }):
		return lines, nil
	case before == after+1, before == after+2:
		return slices.Replace(lines, after+1, before, l.like(lines[after])), nil
	}
	return nil, errors.New("there is more than one line between before and after")
}

// place inserts the content at an index, unless it starts at the neighbouring one already.
func (l Line) place(lines []string, at, neighbour int, model string) []string {
	if l.isAt(lines, neighbour) {
		return lines
	}
	return slices.Insert(lines, at, l.like(model))
}

// height returns how many lines the content has.
func (l Line) height() int { return len(contentLines(l.like(""))) }

func contentLines(content string) []string {
	return strings.Split(strings.TrimSuffix(content, "\n"), "\n")
}

// isAt reports whether the content starts at an index.
func (l Line) isAt(lines []string, start int) bool {
	if start < 0 || start+l.height() > len(lines) {
		return false
	}
	return slices.EqualFunc(lines[start:start+l.height()], contentLines(l.like(lines[start])), func(have, want string) bool {
		return strings.TrimRightFunc(have, unicode.IsSpace) == strings.TrimRightFunc(want, unicode.IsSpace)
	})
}

// covers reports whether a line is part of a copy of the content.
func (l Line) covers(lines []string, index int) bool {
	for start := index - l.height() + 1; start <= index; start++ {
		if l.isAt(lines, start) {
			return true
		}
	}
	return false
}

// like returns the content, indented like another line.
func (l Line) like(model string) string {
	if !l.Indent {
		return l.Content.Value
	}
	indent := model[:len(model)-len(strings.TrimLeft(model, " \t"))]
	return indent + strings.TrimLeftFunc(l.Content.Value, unicode.IsSpace)
}

// anchors finds the lines that before and after name, or -1. One of them is enough.
func (l Line) anchors(lines []string) (before, after int, err error) {
	only := func(name, pattern string) (int, error) {
		found, err := matching(lines, pattern)
		// The content may match too, once it has been added.
		if others := slices.DeleteFunc(slices.Clone(found), func(i int) bool { return l.covers(lines, i) }); len(others) == 1 {
			found = others
		}
		if len(found) > 1 {
			err = fmt.Errorf("%s must match one line, but %q matches %d", name, pattern, len(found))
		}
		return append(found, -1)[0], err
	}
	before, beforeErr := only("before", l.Before)
	after, afterErr := only("after", l.After)
	if err = errors.Join(beforeErr, afterErr); err == nil && before < 0 && after < 0 {
		err = errors.New("there is nowhere to put the line: no line matches before or after")
	}
	return before, after, err
}

func matching(lines []string, pattern string) ([]int, error) {
	if pattern == "" {
		return nil, nil
	}
	compiled, err := pyre.Compile(pattern, pyre.DotAll)
	if err != nil {
		return nil, err
	}
	var found []int
	for i, line := range lines {
		match, err := compiled.Search(line)
		if err != nil {
			return nil, err
		}
		if match != nil || strings.Contains(line, pattern) {
			found = append(found, i)
		}
	}
	return found, nil
}
