package textedit

import (
	"cmp"
	"errors"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/pyre"
)

// Replace substitutes the matches of a regular expression.
type Replace struct {
	Pattern           string          `arg:"pattern,required"`          // The regular expression, in Python's syntax.
	Repl              string          `arg:"repl,required"`             // The replacement; it may name groups as \1 or \g<name>.
	Count             int             `arg:"count"`                     // The most matches to replace; 0 means all.
	Flags             Flags           `arg:"flags"`                     // The expression's flags, by name or number; MULTILINE unless given.
	Bufsize           data.Value      `arg:"bufsize"`                   // Has no effect: the whole file is searched.
	AppendIfNotFound  bool            `arg:"append_if_not_found"`       // Add a last line if nothing matches.
	PrependIfNotFound bool            `arg:"prepend_if_not_found"`      // Add a first line if nothing matches.
	NotFoundContent   arg.Opt[string] `arg:"not_found_content"`         // The line to add; repl unless given.
	BackslashLiteral  bool            `arg:"backslash_literal,keyword"` // Take backslashes in repl as they are.
}

// Check refuses arguments that fit no text.
func (r Replace) Check(decoded bool) error {
	_, err := r.compile(decoded)
	return err
}

func compilerFor(decoded bool) compiler {
	if decoded {
		return pyre.Compile
	}
	return pyre.CompileBytes
}

func (r Replace) compile(decoded bool) (*pyre.Regexp, error) {
	if r.AppendIfNotFound && r.PrependIfNotFound {
		return nil, errors.New("only one of append_if_not_found and prepend_if_not_found may be set")
	}
	return compilerFor(decoded)(r.Pattern, pyre.Flags(r.Flags))
}

// Apply returns the edited text. It works on bytes unless the text has been decoded.
func (r Replace) Apply(text string, decoded bool) (string, error) {
	pattern, err := r.compile(decoded)
	if err != nil {
		return "", err
	}
	replacement := r.Repl
	if r.BackslashLiteral {
		replacement = strings.ReplaceAll(replacement, `\`, `\\`)
	}
	edited, count, err := pattern.Sub(replacement, text, r.Count)
	if err != nil || count > 0 || !r.AppendIfNotFound && !r.PrependIfNotFound {
		return edited, err
	}
	// The added line need not match the pattern, and must still be added only once.
	line := cmp.Or(r.NotFoundContent.Value, r.Repl)
	if present, err := search(compilerFor(decoded), "^"+pyre.Escape(line)+`($|(?=\r\n))`, r.Flags|Multiline, text); present || err != nil {
		return text, err
	}
	line = r.NotFoundContent.Or(r.Repl) + "\n"
	if r.PrependIfNotFound {
		return line + text, nil
	}
	return Ended(text) + line, nil
}
