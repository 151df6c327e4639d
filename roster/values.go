package roster

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/ssh/sshconfig"
)

// Each conversion takes null for its zero value, and its error completes a sentence that starts with the field's name.

func typeName(v data.Value) string { return data.TypeName(yamlio.Typed(v)) }

// asText returns a scalar as it was written.
func asText(v data.Value) (string, error) {
	if spelled, ok := v.(yamlio.Spelled); ok {
		return spelled.Text, nil
	}
	var text string
	err := arg.Decode(&text, v)
	return text, err
}

func asName(v data.Value) (string, error) {
	text, err := asText(v)
	return strings.TrimSpace(text), err
}

func asPassword(v data.Value) (string, error) {
	switch v.(type) {
	case nil, string, data.Bytes, yamlio.Spelled:
		return asText(v)
	}
	return "", fmt.Errorf("must be in quotes here: it reads as %s", typeName(v))
}

func asKeyFile(v data.Value) (string, error) {
	if v == "agent-forwarding" {
		return "", nil
	}
	return asText(v)
}

func asAddress(v data.Value) (string, error) {
	text, err := asText(v)
	text = strings.TrimSpace(text)
	name := strings.Trim(text[strings.LastIndexByte(text, '@')+1:], "[]")
	_, notIP := netip.ParseAddr(name)
	switch {
	case err != nil:
		return "", err
	case strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		// Not quoted, since fields that ran together may include a password.
		return "", errors.New(`has a space or an invisible character in it; fields are written "name: value", one a line`)
	case strings.Contains(name, ":") && notIP != nil:
		return "", errors.New(`has a colon but is no IPv6 address; a port has a field of its own, and fields are written "name: value"`)
	}
	return text, nil
}

func asBool(v data.Value) (bool, error) {
	text, err := asText(v)
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0", "":
		return false, err
	}
	return false, fmt.Errorf("must be True or False, not %q", text)
}

func asWhole(v data.Value, least, most uint64) (int, error) {
	text, err := asText(v)
	if text = strings.TrimSpace(text); text == "" {
		return 0, err
	}
	n, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 31)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("must be a whole number from %d to %d, not %q", least, most, text)
	}
	return int(n), nil
}

func asPort(v data.Value) (int, error)  { return asWhole(v, 1, 65535) }
func asCount(v data.Value) (int, error) { return asWhole(v, 0, 1_000_000) }

func asSeconds(v data.Value) (float64, error) {
	const longest = 1e9
	text, err := asText(v)
	if text = strings.TrimSpace(text); text == "" {
		return 0, err
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 && seconds <= longest {
		return seconds, nil
	}
	return 0, fmt.Errorf("must be a number of seconds, not %q", text)
}

// asUmask reads 0077 and 63 alike, as Salt's manual promises.
func asUmask(v data.Value) (string, error) {
	text, err := asText(v)
	if text == "" {
		return "", err
	}
	bits, err := strconv.ParseUint(text, 0, 9)
	if err != nil {
		return "", fmt.Errorf("must be a umask such as 0027, not %q", text)
	}
	return fmt.Sprintf("%04o", bits), nil
}

func asMap(v data.Value) (*data.Map, error) {
	var m *data.Map
	err := arg.Decode(&m, yamlio.Typed(v))
	return m, err
}

// asTexts skips empty items.
func asTexts(items []data.Value) ([]string, error) {
	var texts []string
	for i, item := range items {
		text, err := asText(item)
		if err != nil {
			return nil, fmt.Errorf("has a bad item %d, which %w", i+1, err)
		}
		if item != nil {
			texts = append(texts, text)
		}
	}
	return texts, nil
}

// asNames takes a list, or one text with commas.
func asNames(v data.Value) ([]string, error) {
	var names []string
	var err error
	if items, ok := data.Items(v); ok {
		names, err = asTexts(items)
	} else if text, textErr := asText(v); textErr == nil {
		names = strings.Split(text, ",")
	} else {
		err = fmt.Errorf("must be a list, not %s", typeName(v))
	}
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}

// asArguments takes a list, or one text that is split as by a shell.
func asArguments(v data.Value) ([]string, error) {
	if items, ok := data.Items(v); ok {
		return asTexts(items)
	}
	text, err := asText(v)
	if err != nil {
		return nil, err
	}
	words, err := shlex.Split(text)
	if err != nil {
		return nil, fmt.Errorf("cannot be split into words: %w", err)
	}
	return words, nil
}

func asSSHOptions(v data.Value) ([]string, error) {
	items, ok := data.Items(v)
	if !ok {
		items = []data.Value{v}
	}
	texts, err := asTexts(items)
	if err != nil {
		return nil, errors.New("must be a list of Key=value")
	}
	var options []string
	for _, text := range texts {
		for _, option := range unquoteOption(text) {
			if _, err := sshconfig.ParseOption(option); err != nil {
				return nil, fmt.Errorf("has a bad item: %w", err)
			}
			options = append(options, option)
		}
	}
	return options, nil
}

// unquoteOption undoes the quoting that salt-ssh needs, as it pastes "-o ITEM"
// into a shell line. An item that would not survive that is taken as it is.
func unquoteOption(text string) []string {
	words, err := shlex.Split(text)
	switch {
	case err != nil:
		return []string{text}
	case len(words) == 1:
		return words
	case len(words) == 2 && strings.EqualFold(words[0], "ProxyCommand"):
		return []string{words[0] + "=" + words[1]}
	}
	var options []string
	for i, word := range words {
		switch {
		case i%2 == 0 && strings.Contains(word, "=") && !strings.EqualFold(word, "ProxyCommand=ssh"):
			options = append(options, word)
		case i%2 == 0 || word != "-o":
			return []string{text}
		}
	}
	return options
}

// checkID refuses an id that could not be targeted or shown, or that could lead out of a folder.
func checkID(id string) error {
	switch {
	case id == "":
		return errors.New("is empty")
	case !utf8.ValidString(id):
		return errors.New("is not UTF-8; save the file in that encoding")
	case id != strings.TrimSpace(id) || strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) }):
		return errors.New("has an invisible character, or a space at one end")
	case id == "." || id == ".." || strings.Contains(id, "/"):
		return errors.New(`cannot hold a slash, or be "." or ".."`)
	}
	return nil
}
