package textedit

import (
	"errors"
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
}

// Check refuses arguments that fit no text.
func (k KeyValue) Check() error {
	_, err := k.pairs()
	return err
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
	pairs, err := k.pairs()
	if err != nil {
		return "", err
	}
	var settings []setting
	for key, value := range pairs.All() {
		settings = append(settings, setting{data.Str(key), data.Str(value), k.Count})
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		for i := range settings {
			line = k.edit(line, &settings[i])
		}
		out.WriteString(line)
	}
	text = out.String()
	for _, s := range settings {
		switch line := s.key + k.Separator + s.value + "\n"; {
		case s.wanted <= 0:
		case k.AppendIfNotFound:
			text = Ended(text) + line
		case k.PrependIfNotFound:
			text = line + text
		}
	}
	return text, nil
}

func (k KeyValue) edit(line string, s *setting) string {
	bare := strings.TrimLeft(line, k.Uncomment.Or(space))
	key, value, ok := strings.Cut(bare, k.Separator)
	if !ok || !same(key, s.key, k.KeyIgnoreCase) {
		return line
	}
	needed := s.wanted > 0
	if needed {
		s.wanted--
	}
	switch commented := bare != line; {
	case commented && !needed:
		return line
	case !needed && s.wanted == 0:
		return ""
	case !commented && same(strings.TrimSpace(value), strings.TrimSpace(s.value), k.ValueIgnoreCase):
		return line
	}
	return key + k.Separator + s.value + "\n"
}

func same(a, b string, ignoreCase bool) bool { return a == b || ignoreCase && strings.EqualFold(a, b) }
