package sshconfig

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
)

// Option is one setting.
type Option struct {
	Name string   // as written
	Key  string   // in lower case, with old names replaced by current ones
	Args []string // never empty; a command is one argument
	Pos  diag.Pos // empty unless it came from a file
	// Literal says that a User has no tokens or variables, like the name given to ssh -l.
	Literal bool
}

// Errorf returns an error that names the option and where it was set.
func (o Option) Errorf(format string, args ...any) error {
	return diag.Errorf(o.Pos, "the ssh option %s %w", o.Name, fmt.Errorf(format, args...))
}

// ParseOption reads "Key=value" or "Key value", as ssh -o and a line of a file give it.
func ParseOption(text string) (Option, error) {
	text = strings.TrimSpace(text)
	end := strings.IndexAny(text, " \t=")
	if end <= 0 {
		return Option{}, fmt.Errorf("the ssh option %q must be written Key=value", text)
	}
	option := Option{Name: text[:end], Key: currentName(strings.ToLower(text[:end]))}
	value := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text[end:]), "="))
	if strings.HasSuffix(option.Key, "command") && option.Key != "permitlocalcommand" {
		option.Args = []string{value}
	} else {
		var closed bool
		if option.Args, closed = SplitWords(value); !closed {
			return Option{}, option.Errorf("has a quote that is never closed")
		}
	}
	if len(option.Args) == 0 || option.Args[0] == "" {
		return Option{}, option.Errorf("has no value")
	}
	return option, nil
}

func currentName(key string) string {
	switch key {
	case "challengeresponseauthentication", "skeyauthentication":
		return "kbdinteractiveauthentication"
	case "pubkeyacceptedkeytypes":
		return "pubkeyacceptedalgorithms"
	case "hostbasedkeytypes":
		return "hostbasedacceptedalgorithms"
	case "protocolkeepalives":
		return "serveraliveinterval"
	case "setuptimeout":
		return "connecttimeout"
	case "keepalive":
		return "tcpkeepalive"
	}
	return key
}

// SplitWords splits a value as ssh does: unlike in a shell, a backslash escapes only a quote, a space or itself.
func SplitWords(text string) (words []string, closed bool) {
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case !inWord && c == '#':
			return words, true
		case quote == 0 && (c == ' ' || c == '\t'):
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
			continue
		case c == '\\' && i+1 < len(text) && (strings.IndexByte(`'"\`, text[i+1]) >= 0 || quote == 0 && text[i+1] == ' '):
			i++
			word = append(word, text[i])
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		default:
			word = append(word, c)
		}
		inWord = true
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, quote == 0
}
