package serializer

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// configParserFormat is the INI dialect of Python's configparser. Package ini edits files in place, by other rules.
type configParserFormat struct{}

func (*configParserFormat) Dump(v data.Value) (string, error) {
	given, ok := v.(*data.Map)
	if !ok {
		return "", fmt.Errorf("configparser holds a map of sections, not %s", data.TypeName(v))
	}
	sections := data.NewMap("DEFAULT", new(data.Map)) // it goes first
	sections.Update(given)
	var out strings.Builder
	for name := range sections.All() {
		if sections.Map(name) == nil {
			return "", fmt.Errorf("the section %s is not a map", data.Str(name))
		}
		options := new(data.Map)
		for key, value := range sections.Map(name).All() {
			if value == nil {
				return "", fmt.Errorf("the option %s of the section %s is null", data.Str(key), data.Str(name))
			}
			options.Set(strings.ToLower(data.Str(key)), value)
		}
		if name == "DEFAULT" && options.Len() == 0 {
			continue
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
	key, keyIndent, blanks := "", 0, 0
	for number, line := range strings.Split(text, "\n") {
		bare, pos := strings.TrimSpace(line), diag.Pos{File: name, Line: number + 1}
		indent, split, closing := len(line)-len(strings.TrimLeft(line, " \t")), strings.IndexAny(bare, "=:"), strings.LastIndex(bare, "]")
		switch {
		case bare == "":
			blanks++
			continue
		case bare[0] == '#' || bare[0] == ';':
			continue
		case key != "" && indent > keyIndent:
			section.Set(key, section.Text(key)+strings.Repeat("\n", 1+blanks)+bare)
		case bare[0] == '[' && closing > 1:
			if sections.Has(bare[1:closing]) {
				return nil, diag.Errorf(pos, "the section %s is there twice", bare[1:closing])
			}
			section, key = new(data.Map), ""
			sections.Set(bare[1:closing], section)
		case section != nil && split > 0:
			if key, keyIndent = strings.ToLower(strings.TrimSpace(bare[:split])), indent; section.Has(key) {
				return nil, diag.Errorf(pos, "the option %s is in its section twice", key)
			}
			section.Set(key, strings.TrimSpace(bare[split+1:]))
		default:
			return nil, diag.Errorf(pos, "this is neither a section nor an option in one")
		}
		blanks = 0
	}
	return sections, nil
}
