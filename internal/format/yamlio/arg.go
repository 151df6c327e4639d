package yamlio

import (
	"strings"

	"github.com/xssh/xssh/data"
)

// ParseArg types one command-line word as Salt does: as YAML, unless that
// would lose part of the word or find structure where none was meant.
func ParseArg(word string) data.Value {
	trimmed := strings.TrimSpace(word)
	switch {
	case word == "None":
		return nil
	case trimmed == "", trimmed == "---", trimmed == "...", word == "|", word == "!",
		strings.ContainsAny(word, "\t\r\n"),
		strings.Contains(word, "_") && strings.Trim(trimmed, "0123456789_") == "":
		return word
	}
	value, err := Load("", word, Salt)
	if err != nil {
		return word
	}
	hasComment := strings.Contains(word, "#")
	switch value.(type) {
	case nil, string:
		if hasComment {
			return word
		}
	case *data.Map:
		if !hasComment && word[0] != '{' {
			return word
		}
	case *data.List:
		if !hasComment && word[0] != '[' {
			return word
		}
	case data.Bytes:
		return word
	}
	Unorder(value)
	return value
}
