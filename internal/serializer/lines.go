package serializer

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/arg"
	"github.com/xssh/xssh/internal/diag"
	"github.com/xssh/xssh/internal/shell"
)

// configParserFormat is the INI dialect of Python's configparser.
type configParserFormat struct{}

func (*configParserFormat) Dump(v data.Value) (string, error) {
	given, ok := v.(*data.Map)
	if !ok {
		return "", fmt.Errorf("configparser holds a map of sections, not %s", data.TypeName(v))
	}
	sections := new(data.Map)
	if given.Map("DEFAULT").Len() > 0 {
		sections.Set("DEFAULT", nil) // it goes first
	}
	sections.Update(given)
	var out strings.Builder
	for name := range sections.All() {
		if sections.Map(name) == nil {
			return "", fmt.Errorf("the section %s is not a map", data.Str(name))
		}
		options := new(data.Map)
		for key, value := range sections.Map(name).All() {
			options.Set(strings.ToLower(data.Str(key)), value)
		}
		fmt.Fprintf(&out, "[%s]\n", data.Str(name))
		for key, value := range options.All() {
			fmt.Fprintf(&out, "%s = %s\n", key, strings.ReplaceAll(data.Str(value), "\n", "\n\t"))
		}
		out.WriteString("\n")
	}
	return out.String(), nil
}

func (*configParserFormat) Load(name, text string) (data.Value, error) {
	sections := new(data.Map)
	var section *data.Map
	key, keyIndent := "", 0
	for number, line := range strings.Split(text, "\n") {
		bare := strings.TrimSpace(line)
		indent, split := len(line)-len(strings.TrimLeft(line, " \t")), strings.IndexAny(bare, "=:")
		switch {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
		case key != "" && indent > keyIndent:
			section.Set(key, section.Text(key)+"\n"+bare)
		case bare[0] == '[' && strings.HasSuffix(bare, "]") && !sections.Has(bare[1:len(bare)-1]):
			section, key = new(data.Map), ""
			sections.Set(bare[1:len(bare)-1], section)
		case section != nil && split > 0:
			key, keyIndent = strings.ToLower(strings.TrimSpace(bare[:split])), indent
			section.Set(key, strings.TrimSpace(bare[split+1:]))
		default:
			return nil, diag.Errorf(diag.Pos{File: name, Line: number + 1}, "this is neither a new section nor an option in one")
		}
	}
	return sections, nil
}

type keyValueFormat struct {
	Separator  string        `arg:"separator"`
	LineEnding string        `arg:"line_ending"`
	Quoting    arg.Opt[bool] `arg:"quoting"`
}

func (f *keyValueFormat) Dump(v data.Value) (string, error) {
	pairs, ok := data.Items(v)
	if m, isMap := v.(*data.Map); isMap {
		for key, value := range m.All() {
			pairs = append(pairs, data.Tuple{key, value})
		}
	} else if !ok {
		return "", fmt.Errorf("keyvalue holds a map or a list of pairs, not %s", data.TypeName(v))
	}
	lines := make([]string, len(pairs))
	for i, item := range pairs {
		pair, _ := data.Items(item)
		if len(pair) != 2 {
			return "", fmt.Errorf("item %d is not a key and a value", i+1)
		}
		value := data.Str(pair[1])
		if f.Quoting.Value {
			value = shell.Quote(value)
		}
		lines[i] = data.Str(pair[0]) + f.Separator + value
	}
	return strings.Join(lines, f.LineEnding), nil
}

func (f *keyValueFormat) Load(name, text string) (data.Value, error) {
	pairs, number := new(data.Map), 0
	for line := range strings.Lines(text) {
		number++
		key, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), f.Separator)
		if !ok {
			return nil, diag.Errorf(diag.Pos{File: name, Line: number}, "the line has no %q", f.Separator)
		}
		if last := len(value) - 1; f.Quoting == arg.Some(false) && last > 0 && value[0] == value[last] && strings.ContainsAny(value[:1], `"'`) {
			value = value[1:last]
		}
		pairs.Set(key, value)
	}
	return pairs, nil
}
