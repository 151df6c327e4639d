package serializer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
)

// configParserFormat is the INI dialect of Python's configparser. Package ini edits files in place, by other rules.
type configParserFormat struct {
	AllowNoValue      bool   `arg:"allow_no_value"`
	Delimiters        marks  `arg:"delimiters"`
	Comments          marks  `arg:"comment_prefixes"`
	InlineComments    marks  `arg:"inline_comment_prefixes"`
	Strict            bool   `arg:"strict"`
	EmptyLinesInValue bool   `arg:"empty_lines_in_values"`
	DefaultSection    string `arg:"default_section"`

	_ struct{} `unsupported:"defaults interpolation"` // a null interpolation is what happens anyway
}

func newConfigParser() *configParserFormat {
	return &configParserFormat{Delimiters: marks{"=", ":"}, Comments: marks{"#", ";"}, Strict: true, EmptyLinesInValue: true, DefaultSection: "DEFAULT"}
}

// marks is a list of short texts. As in Python, one text stands for its characters.
type marks []string

// Decode implements [arg.Decoder].
func (m *marks) Decode(v data.Value) error {
	*m = nil
	if text, ok := v.(string); ok {
		*m = strings.Split(text, "")
		return nil
	}
	if err := arg.Decode((*[]string)(m), v); err != nil || !slices.Contains(*m, "") {
		return err
	}
	return errors.New("cannot hold an empty text")
}

// first returns where the earliest mark stands in a line, or -1, and its length.
func (m marks) first(line string) (at, length int) {
	for at := range line {
		for _, mark := range m {
			if strings.HasPrefix(line[at:], mark) {
				return at, len(mark)
			}
		}
	}
	return -1, 0
}

// uncommented returns a line without its comment, and whether it had one.
func (f *configParserFormat) uncommented(line string) (string, bool) {
	line = strings.TrimSpace(line)
	if at, _ := f.Comments.first(line); at == 0 {
		return "", true
	}
	for at := range line {
		startsWord := at == 0 || line[at-1] == ' ' || line[at-1] == '\t'
		if startsWord && slices.ContainsFunc(f.InlineComments, func(mark string) bool { return strings.HasPrefix(line[at:], mark) }) {
			return strings.TrimSpace(line[:at]), true
		}
	}
	return line, false
}

func (f *configParserFormat) Dump(v data.Value) (string, error) {
	given, ok := v.(*data.Map)
	if !ok {
		return "", fmt.Errorf("configparser holds a map of sections, not %s", data.TypeName(v))
	}
	if len(f.Delimiters) == 0 {
		return "", errors.New("delimiters cannot be empty")
	}
	sections := data.NewMap(f.DefaultSection, new(data.Map)) // it goes first
	sections.Update(given)
	var out strings.Builder
	for name := range sections.All() {
		if sections.Map(name) == nil {
			return "", fmt.Errorf("the section %s is not a map", data.Str(name))
		}
		options := new(data.Map)
		for key, value := range sections.Map(name).All() {
			if value == nil && !f.AllowNoValue {
				return "", fmt.Errorf("the option %s of the section %s is null, which needs allow_no_value", data.Str(key), data.Str(name))
			}
			options.Set(strings.ToLower(data.Str(key)), value)
		}
		if name == f.DefaultSection && options.Len() == 0 {
			continue
		}
		fmt.Fprintf(&out, "[%s]\n", data.Str(name))
		for key, value := range options.All() {
			out.WriteString(data.Str(key))
			if value != nil {
				fmt.Fprintf(&out, " %s %s", f.Delimiters[0], strings.ReplaceAll(data.Str(value), "\n", "\n\t"))
			}
			out.WriteString("\n")
		}
		out.WriteString("\n")
	}
	return out.String(), nil
}

func (f *configParserFormat) Load(name, text string) (data.Value, error) {
	sections := new(data.Map)
	var section *data.Map
	key, keyIndent, blanks := "", 0, 0
	for number, line := range strings.Split(text, "\n") {
		bare, commented := f.uncommented(line)
		pos := diag.Pos{File: name, Line: number + 1}
		indent, closing := len(line)-len(strings.TrimLeft(line, " \t")), strings.LastIndex(bare, "]")
		split, width := f.Delimiters.first(bare)
		switch {
		case bare == "":
			if !f.EmptyLinesInValue {
				key = ""
			} else if !commented {
				blanks++
			}
			continue
		case key != "" && indent > keyIndent:
			if section.Get(key) == nil {
				return nil, diag.Errorf(pos, "this line continues the option %s, which has no value", key)
			}
			section.Set(key, section.Text(key)+strings.Repeat("\n", 1+blanks)+bare)
		case bare[0] == '[' && closing > 1:
			if section, key = sections.Map(bare[1:closing]), ""; section == nil {
				section = new(data.Map)
				sections.Set(bare[1:closing], section)
			} else if f.Strict {
				return nil, diag.Errorf(pos, "the section %s is there twice", bare[1:closing])
			}
		case section != nil && (split > 0 || split < 0 && f.AllowNoValue):
			var value data.Value
			if split > 0 {
				bare, value = bare[:split], strings.TrimSpace(bare[split+width:])
			}
			if key, keyIndent = strings.ToLower(strings.TrimSpace(bare)), indent; f.Strict && section.Has(key) {
				return nil, diag.Errorf(pos, "the option %s is in its section twice", key)
			}
			section.Set(key, value)
		default:
			return nil, diag.Errorf(pos, "this is neither a section nor an option in one")
		}
		blanks = 0
	}
	return sections, nil
}
