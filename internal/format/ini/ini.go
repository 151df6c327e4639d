// Package ini edits INI files, and lays them out as Salt does: one blank line
// before each section, no indentation, and comments where they were.
//
// INI libraries have layouts of their own, which would change every file that Salt has written.
package ini

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

// File is a parsed INI file.
type File struct {
	separator string
	sections  []*section // the first, which has no name, is what precedes any header
	byName    map[string]*section
}

type section struct {
	name      string
	lines     []line
	commented map[string]bool // the keys that a comment may hold, so that no other needs a search
}

// line is an option or, without a key, text that is kept as it is.
type line struct{ key, text string }

// Parse reads a file whose keys and values are divided by the separator. Any text is an INI file.
func Parse(text, separator string) *File {
	f := &File{separator: separator, byName: map[string]*section{}}
	if strings.TrimSpace(separator) != "" {
		f.separator = strings.TrimSpace(separator)
	}
	current, body := f.ensure(""), []string(nil)
	for raw := range strings.Lines(text) {
		raw = strings.TrimRight(raw, "\r\n")
		if bare := strings.TrimSpace(raw); len(bare) > 2 && bare[0] == '[' && bare[len(bare)-1] == ']' {
			f.fill(current, body)
			current, body = f.ensure(bare[1:len(bare)-1]), nil
		} else if len(body) > 0 || bare != "" {
			body = append(body, raw)
		}
	}
	f.fill(current, body)
	return f
}

func (f *File) fill(s *section, body []string) {
	for len(body) > 0 && strings.TrimSpace(body[len(body)-1]) == "" {
		body = body[:len(body)-1]
	}
	optionIndent, last := 0, -1
	begun := false // whether there has been a line that an indented one could continue
	for _, raw := range body {
		bare := strings.TrimLeft(raw, " \t")
		indent := len(strings.ReplaceAll(raw[:len(raw)-len(bare)], "\t", "    "))
		key, value, isOption := f.split(bare)
		comment := strings.HasPrefix(bare, "#") || strings.HasPrefix(bare, ";")
		switch {
		case !comment && indent > optionIndent && begun:
			s.lines[last].text += "\n" + raw
		case !comment && isOption:
			optionIndent, last = indent, f.add(s, key, value)
		default:
			s.lines, last = append(s.lines, line{text: raw}), len(s.lines)
			if key, ok := f.keyInComment(raw); ok {
				s.commented[key] = true
			}
		}
		begun = begun || !comment && bare != ""
	}
}

func (f *File) split(text string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(strings.TrimLeft(text, " \t"), f.separator)
	return strings.TrimRight(key, " \t"), strings.TrimLeft(value, " \t"), ok && key != ""
}

func (f *File) keyInComment(text string) (string, bool) {
	key, _, ok := f.split(strings.TrimLeft(text, "#"))
	return key, ok && !strings.Contains(text, "\n")
}

// add puts an option in place of a comment that holds the same key, or else last. It returns its index.
func (f *File) add(s *section, key, value string) int {
	at := -1
	if s.commented[key] {
		at = slices.IndexFunc(s.lines, func(l line) bool {
			if l.key != "" {
				return false
			}
			commented, ok := f.keyInComment(l.text)
			return ok && commented == key
		})
	}
	if at < 0 || s.find(key) >= 0 {
		at, s.lines = len(s.lines), append(s.lines, line{})
	}
	s.lines[at] = line{key, value}
	return at
}

// find returns the index of the line that counts for a key, which is its last, or -1.
func (s *section) find(key string) int {
	for i, l := range slices.Backward(s.lines) {
		if l.key == key && key != "" {
			return i
		}
	}
	return -1
}

func (f *File) ensure(name string) *section {
	if f.byName[name] == nil {
		f.byName[name] = &section{name: name, commented: map[string]bool{}}
		f.sections = append(f.sections, f.byName[name])
	}
	return f.byName[name]
}

// Sections returns the names of the sections.
func (f *File) Sections() (names []string) {
	for _, s := range f.sections[1:] {
		names = append(names, s.name)
	}
	return names
}

// Options returns a section's options, or nil if there is no such section. The name "" is the top of the file.
func (f *File) Options(name string) *data.Map {
	s := f.byName[name]
	if s == nil {
		return nil
	}
	options := new(data.Map)
	for _, l := range s.lines {
		if l.key != "" {
			options.Set(l.key, l.text)
		}
	}
	return options
}

// Change is what Salt reports for a value that has changed.
func Change(before, after data.Value) *data.Map { return data.NewMap("before", before, "after", after) }

// stored returns a value as a file holds it: each line after the first is indented, which is what makes it part of the value.
func stored(value data.Value) string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(data.Str(value), "\r\n", "\n"), "\r\n"), "\n")
	lines[0] = strings.TrimLeft(lines[0], " \t")
	for i := 1; i < len(lines); i++ {
		if lines[i] == strings.TrimLeft(lines[i], " \t") {
			lines[i] = "    " + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}

// Check refuses a section or an option that would not be read back as it was set, and so would be added again and again.
func Check(separator, name string, options *data.Map) error {
	if strings.Contains(name, "\n") {
		return fmt.Errorf("the section name %q has several lines", name)
	}
	for key, value := range options.All() {
		trial := Parse("", separator)
		trial.Set("", data.NewMap(key, value))
		if back := Parse(trial.Text(false), separator).Options("").Get(data.Str(key)); back != stored(value) {
			return fmt.Errorf("the option %q cannot be stored in an INI file: its key must not be a comment or hold the separator, "+
				"and no line of its value may be a comment or a section header", data.Str(key))
		}
	}
	return nil
}

// Set sets options of a section, which it creates if need be, and returns the changes by key.
func (f *File) Set(name string, options *data.Map) *data.Map {
	s, changes := f.ensure(name), new(data.Map)
	for given, value := range options.All() {
		key, text := data.Str(given), stored(value)
		switch at := s.find(key); {
		case at < 0:
			f.add(s, key, text)
			changes.Set(key, Change(nil, text))
		case s.lines[at].text != text:
			changes.Set(key, Change(s.lines[at].text, text))
			first := slices.IndexFunc(s.lines, func(l line) bool { return l.key == key })
			f.Remove(name, key)
			s.lines = slices.Insert(s.lines, first, line{key, text})
		}
	}
	return changes
}

// Remove deletes an option, and returns the value that it had, or nil.
func (f *File) Remove(name, key string) data.Value {
	s := f.byName[name]
	if s == nil || s.find(key) < 0 {
		return nil
	}
	old := s.lines[s.find(key)].text
	s.lines = slices.DeleteFunc(s.lines, func(l line) bool { return l.key == key })
	return old
}

// RemoveSection deletes a section, and returns the options that it had, or nil.
func (f *File) RemoveSection(name string) *data.Map {
	if name == "" {
		return nil
	}
	old := f.Options(name)
	delete(f.byName, name)
	f.sections = slices.DeleteFunc(f.sections, func(s *section) bool { return s.name == name })
	return old
}

// Text lays the file out, with a space on each side of the separator unless it is tight.
func (f *File) Text(tight bool) string {
	separator := f.separator
	if strings.Trim(separator, " ") == "" {
		separator = " "
	} else if !tight && strings.TrimSpace(separator) != "" {
		separator = " " + separator + " "
	}
	var out strings.Builder
	for _, s := range f.sections {
		if s.name != "" {
			out.WriteString("\n[" + s.name + "]\n")
		}
		for _, l := range s.lines {
			if l.key != "" {
				out.WriteString(l.key + separator)
			}
			out.WriteString(l.text + "\n")
		}
	}
	return strings.TrimLeft(out.String(), "\n")
}
