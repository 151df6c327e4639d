package pillar

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// An unquoted password that starts with *, & or ! is taken for one of these.
	yamlNames = regexp.MustCompile(`(unknown anchor |the anchor &|the alias \*|the tag )\S+`)
	// quotes also matches the name of a missing file, so as to keep it.
	quotes      = regexp.MustCompile(`(?:cannot load |renderer )?(?:"(?:\\.|[^"\\])*"|\B'.*'\B)`)
	suggestions = regexp.MustCompile(`(?: \(|; )did you mean [^\n]*?\?\)?`)
)

const omitted = "…"

// unquoted is an error less the pieces of a pillar file that it quoted.
type unquoted struct {
	text  string
	cause error
}

func (e unquoted) Error() string { return e.text }
func (e unquoted) Unwrap() error { return e.cause }

// withoutValues takes out of an error what a YAML parser quotes of a value.
func (c *compilation) withoutValues(err error) error {
	return c.reworded(err, err.Error())
}

// withoutText is for a file that did not render. Any piece of it may be a password, even what looks like the name of a variable.
func (c *compilation) withoutText(err error) error {
	return c.reworded(err, quotes.ReplaceAllStringFunc(suggestions.ReplaceAllString(err.Error(), ""), func(quote string) string {
		if isName := quote[0] != '"' && quote[0] != '\''; isName || len(quote) <= len(`": "`) && !strings.ContainsFunc(quote, isWordPart) {
			return quote
		}
		return `"` + omitted + `"`
	}))
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (c *compilation) reworded(err error, text string) error {
	if text = yamlNames.ReplaceAllString(text, "${1}"+omitted); !c.settings.SafeErrors || text == err.Error() {
		return err
	}
	return unquoted{text + " (pillar_safe_render_error: False shows the text)", err}
}
