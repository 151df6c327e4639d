package textedit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// KeyValue sets values in lines of the form KEY=VALUE.
type KeyValue struct {
	Key               arg.Opt[string] `arg:"key"`                  // One key to set.
	Value             data.Value      `arg:"value"`                // Its value.
	KeyValues         *data.Map       `arg:"key_values"`           // Several keys and values.
	Separator         string          `arg:"separator"`            // What stands between a key and its value.
	AppendIfNotFound  bool            `arg:"append_if_not_found"`  // Add missing keys at the end.
	PrependIfNotFound bool            `arg:"prepend_if_not_found"` // Add missing keys at the start.
	Count             int             `arg:"count"`                // How many lines a key keeps; -1 means all that it has.
	Uncomment         arg.Opt[string] `arg:"uncomment"`            // Characters to strip from the start of a line, so as to reuse a comment.
	KeyIgnoreCase     bool            `arg:"key_ignore_case"`      // Find keys whatever their case.
	ValueIgnoreCase   bool            `arg:"value_ignore_case"`    // Accept a value that differs only in case.
}

type setting struct {
	key, value string
	wanted     int // how many more lines it should have; negative for any number
	found      bool
}

// Check refuses arguments that fit no text.
func (k KeyValue) Check() error {
	_, err := k.settings()
	return err
}

func (k KeyValue) settings() (settings []setting, err error) {
	pairs, err := k.pairs()
	if err != nil {
		return nil, err
	}
	if k.Separator == "" || strings.Contains(k.Separator, "\n") {
		return nil, fmt.Errorf("the separator %q cannot stand between a key and its value", k.Separator)
	}
	for key, value := range pairs.All() {
		s := setting{key: data.Str(key), value: data.Str(value), wanted: k.Count}
		if strings.Contains(s.key+strings.TrimRight(s.value, space), "\n") {
			return nil, fmt.Errorf("the key %q or its value has several lines, which could not be found again: use file.blockreplace", s.key)
		}
		settings = append(settings, s)
	}
	return settings, nil
}

func (k KeyValue) pairs() (*data.Map, error) {
	switch single := k.Key.Set && k.Value != nil; {
	case single && k.KeyValues != nil:
		return nil, errors.New("key_values cannot be combined with key and value")
	case single:
		return data.NewMap(k.Key.Value, k.Value), nil
	case k.KeyValues.Len() == 0:
		return nil, errors.New("either key and value, or key_values, are required")
	}
	return k.KeyValues, nil
}

// Apply returns the edited text.
func (k KeyValue) Apply(text string) (string, error) {
	settings, err := k.settings()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	out.Grow(roomFor(text))
	for line := range strings.Lines(text) {
		for i := range settings {
			line = k.edit(line, &settings[i])
		}
		out.WriteString(line)
	}
	first := ""
	for _, s := range settings {
		switch line := s.key + k.Separator + s.value + "\n"; {
		case s.found || k.Count == 0:
		case k.AppendIfNotFound:
			out.WriteString(missingNewline(out.String()) + line)
		case k.PrependIfNotFound:
			first = line + first
		}
	}
	return first + out.String(), nil
}

func (k KeyValue) edit(line string, s *setting) string {
	value, active := k.valueOf(line, s.key)
	bare := line
	if !active {
		bare = strings.TrimLeft(line, k.Uncomment.Or(space))
		if _, commented := k.valueOf(bare, s.key); !commented {
			return line
		}
	}
	needed := s.wanted > 0
	if needed {
		s.wanted--
	}
	s.found = s.found || active || needed
	switch {
	case !active && !needed:
		return line
	case !needed && s.wanted == 0:
		return ""
	case active && same(strings.TrimSpace(value), strings.TrimSpace(s.value), k.ValueIgnoreCase):
		return line
	}
	return bare[:len(s.key)] + k.Separator + s.value + "\n"
}

// valueOf returns what a line sets a key to. Spaces and tabs round the separator do
// not count, and any run of them stands for a separator that is white space itself.
func (k KeyValue) valueOf(line, key string) (string, bool) {
	if len(line) < len(key) || !same(line[:len(key)], key, k.KeyIgnoreCase) {
		return "", false
	}
	rest := line[len(key):]
	value := strings.TrimLeft(rest, " \t")
	if mark := strings.Trim(k.Separator, " \t"); mark != "" {
		// With ": " as the separator, "a:b: 1" sets another key than "a".
		value, ok := strings.CutPrefix(value, mark)
		other := !strings.HasSuffix(k.Separator, mark) && value == strings.TrimLeft(value, space) && strings.Contains(value, k.Separator)
		return value, ok && !other
	}
	return value, value != rest
}

func same(a, b string, ignoreCase bool) bool { return a == b || ignoreCase && strings.EqualFold(a, b) }
