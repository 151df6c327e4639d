package pkgrepo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

// aptSource is one of apt's repositories: a line, or one combination of a deb822 stanza's types, URIs and suites.
type aptSource struct {
	Disabled         bool
	Type, URI, Suite string
	Components       []string
	Options          []string // as in a line: "arch=amd64,i386"
	Comment          string
	File             string
}

// parseSource reads a line of sources.list, which may be commented out.
func parseSource(line string) (s aptSource, err error) {
	rest, disabled := strings.CutPrefix(strings.TrimSpace(line), "#")
	rest, s.Comment, _ = strings.Cut(strings.TrimLeft(rest, "#"), "#")
	if before, after, found := strings.Cut(rest, "["); found && len(strings.Fields(before)) == 1 {
		options, after, _ := strings.Cut(after, "]")
		rest, s.Options = before+" "+after, strings.Fields(options)
	}
	words := strings.Fields(rest)
	if len(words) < 3 || words[0] != "deb" && words[0] != "deb-src" || !strings.Contains(words[1], ":") || strings.Contains(strings.TrimSpace(line), "\n") {
		return s, fmt.Errorf("the repository must be one line of the form %q", "deb [OPTIONS] URI SUITE COMPONENT...")
	}
	s.Disabled, s.Type, s.URI, s.Suite, s.Components = disabled, words[0], words[1], words[2], words[3:]
	return s, nil
}

// Option returns the value of an option, or "".
func (s aptSource) Option(key string) string {
	for _, option := range s.Options {
		if value, ok := strings.CutPrefix(option, key+"="); ok {
			return value
		}
	}
	return ""
}

// SetOption sets an option. An empty value changes nothing.
func (s *aptSource) SetOption(key, value string) {
	s.Options = slices.Clone(s.Options)
	switch at := slices.IndexFunc(s.Options, func(option string) bool { return strings.HasPrefix(option, key+"=") }); {
	case value == "":
	case at < 0:
		s.Options = append(s.Options, key+"="+value)
	default:
		s.Options[at] = key + "=" + value
	}
}

func commaSeparated(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// Line returns the source as Salt writes it: a flat repository ends in a space.
func (s aptSource) Line() string {
	words := []string{s.Type, s.URI, s.Suite, strings.Join(s.Components, " ")}
	if len(s.Options) > 0 {
		words = slices.Insert(words, 1, "["+strings.Join(s.Options, " ")+"]")
	}
	if s.Disabled {
		words = slices.Insert(words, 0, "#")
	}
	if s.Comment != "" {
		words = append(words, "#"+s.Comment)
	}
	return strings.Join(words, " ")
}

// Describe returns the source as pkg.get_repo does.
func (s aptSource) Describe() *data.Map {
	return data.NewMap(
		"file", s.File, "comps", s.Components, "disabled", s.Disabled, "dist", s.Suite, "type", s.Type, "uri", s.URI,
		"line", strings.TrimSpace(s.Line()), "architectures", commaSeparated(s.Option("arch")), "signedby", s.Option("signed-by"),
	)
}

// Overlaps reports whether two sources would fetch some of the same lists.
func (s aptSource) Overlaps(other aptSource) bool {
	shared := slices.ContainsFunc(other.Components, func(c string) bool { return slices.Contains(s.Components, c) })
	return s.Type == other.Type && strings.TrimRight(s.URI, "/") == strings.TrimRight(other.URI, "/") && s.Suite == other.Suite &&
		(shared || len(s.Components) == 0 || len(other.Components) == 0)
}

// Equal reports whether two sources say the same, in whatever order and file.
func (s aptSource) Equal(other aptSource) bool {
	settings := func(s aptSource) []string {
		all := slices.Clone(s.Components)
		for _, option := range s.Options {
			key, values, _ := strings.Cut(option, "=")
			for _, value := range commaSeparated(values) {
				all = append(all, key+"="+value)
			}
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	return s.Overlaps(other) && s.Disabled == other.Disabled && slices.Equal(settings(s), settings(other)) &&
		strings.TrimSpace(s.Comment) == strings.TrimSpace(other.Comment)
}

// renamedOptions is the options whose field in a stanza is not just their name in capitals.
var renamedOptions = [][2]string{{"arch", "Architectures"}, {"lang", "Languages"}, {"target", "Targets"}}

// parseStanza expands a deb822 stanza.
func parseStanza(text string) []aptSource {
	var keys, comments []string
	values := map[string]string{}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		switch key, value, _ := strings.Cut(line, ":"); {
		case line == "":
		case line[0] == '#':
			comments = append(comments, line[1:])
		case (line[0] == ' ' || line[0] == '\t') && len(keys) > 0:
			values[keys[len(keys)-1]] += "\n" + line
		default:
			keys = append(keys, strings.ToLower(key))
			values[strings.ToLower(key)] = strings.TrimSpace(value)
		}
	}
	common := aptSource{Components: strings.Fields(values["components"]), Comment: strings.Join(comments, "\n")}
	common.Disabled = slices.Contains([]string{"no", "false"}, strings.ToLower(values["enabled"]))
	for _, key := range keys {
		value := values[key]
		for _, names := range renamedOptions {
			if strings.EqualFold(key, names[1]) {
				key, value = names[0], strings.Join(strings.Fields(value), ",")
			}
		}
		if !slices.Contains([]string{"types", "uris", "suites", "components", "enabled"}, key) {
			common.SetOption(key, value)
		}
	}
	var sources []aptSource
	for _, common.Type = range strings.Fields(values["types"]) {
		for _, common.URI = range strings.Fields(values["uris"]) {
			for _, common.Suite = range strings.Fields(values["suites"]) {
				sources = append(sources, common)
			}
		}
	}
	return sources
}

func (s aptSource) stanza() string {
	var text strings.Builder
	field := func(name, value string) {
		if value != "" {
			text.WriteString(strings.Replace(name+": "+value, ": \n", ":\n", 1) + "\n")
		}
	}
	for line := range strings.Lines(s.Comment) {
		text.WriteString("#" + strings.TrimSuffix(line, "\n") + "\n")
	}
	field("Types", s.Type)
	field("URIs", s.URI)
	field("Suites", s.Suite)
	field("Components", strings.Join(s.Components, " "))
	for _, option := range s.Options {
		key, value, _ := strings.Cut(option, "=")
		parts := strings.Split(key, "-")
		for i, part := range parts {
			first := min(len(part), 1)
			parts[i] = strings.ToUpper(part[:first]) + part[first:]
		}
		name := strings.Join(parts, "-")
		if at := slices.IndexFunc(renamedOptions, func(names [2]string) bool { return names[0] == key }); at >= 0 {
			name, value = renamedOptions[at][1], strings.ReplaceAll(value, ",", " ")
		}
		field(name, value)
	}
	if s.Disabled {
		field("Enabled", "no")
	}
	return text.String()
}
