package saltrun

import (
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/match"
)

// Expression is a tgt argument: text, or a list of ids or of a compound target's words.
type Expression []string

// Decode implements [arg.Decoder].
func (e *Expression) Decode(value data.Value) error { return arg.Decode((*[]string)(e), value) }

// As returns the target for a tgt_type.
func (e Expression) As(kind string) match.Target {
	if kind == "compound" {
		return match.Target{Kind: kind, Expression: strings.Join(e, " ")}
	}
	target := match.Target{Kind: kind, Expression: strings.Join(e, ",")}
	if kind == "list" {
		target.Expression = strings.Join(strings.Fields(strings.ReplaceAll(target.Expression, ",", " ")), ",")
	}
	return target
}

// Seconds is a time limit. Zero is none.
type Seconds float64

// Decode implements [arg.Decoder].
func (s *Seconds) Decode(value data.Value) error {
	if err := arg.Decode((*float64)(s), value); err != nil || !(*s >= 0 && *s < 1e9) {
		return errors.New("must be a number of seconds")
	}
	return nil
}

// Duration returns the limit as a time.Duration.
func (s Seconds) Duration() time.Duration { return clock.Seconds(float64(s)) }

// CutKeyword splits a word that is KEY=VALUE by Salt's rule. A==B is none.
func CutKeyword(word string) (key, value string, found bool) {
	key, value, found = strings.Cut(word, "=")
	for i, r := range key {
		found = found && (unicode.IsLetter(r) || r == '_' || i > 0 && (unicode.IsDigit(r) || r == '.' || r == '-'))
	}
	return key, value, found && key != "" && !strings.HasPrefix(value, "=")
}

// HostArgs joins an arg list and a kwarg map. As on a minion, an item KEY=VALUE is a keyword, and so are those of a map with __kwarg__.
func HostArgs(items []data.Value, keywords *data.Map) arg.List {
	args := arg.List{Keywords: new(data.Map)}
	for _, item := range items {
		text, _ := item.(string)
		marked, _ := item.(*data.Map)
		switch key, value, isKeyword := CutKeyword(text); {
		case isKeyword:
			args.Keywords.Set(key, yamlio.ParseArg(value))
		case data.Truth(marked.Get("__kwarg__")):
			args.Keywords.Update(marked)
			args.Keywords.Delete("__kwarg__")
		default:
			args.Positional = append(args.Positional, item)
		}
	}
	args.Keywords.Update(keywords)
	return args
}
