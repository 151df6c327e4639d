package textedit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/compat/pyre"
)

// ErrNoMatch is matched by the error for a pattern that is in a text neither commented nor uncommented.
var ErrNoMatch = errors.New("was not found")

// Comment adds or removes the comment mark of the lines that match.
type Comment struct {
	Regex string `arg:"regex,required"` // A regular expression for the start of the line, without its comment mark.
	Char  string `arg:"char"`           // The comment mark.
}

// Check refuses arguments that fit no text.
func (c Comment) Check() error {
	if c.Char == "" {
		return errors.New("char is empty, and must be the mark that starts a comment")
	}
	flags, bare := c.parts()
	_, err := pyre.Compile(flags+bare, 0)
	return err
}

// Add comments out the lines.
func (c Comment) Add(text string) (string, error) {
	if err := c.Check(); err != nil {
		return "", err
	}
	flags, bare := c.parts()
	mark := pyre.Escape(c.Char)
	active, err := Search(flags+`^(?!\s*`+mark+`)\s*`+strings.TrimSuffix(bare, "$"), Multiline, text)
	if err != nil {
		return "", err
	}
	if active {
		edited, err := mapLines(text, flags+bare, func(line string) string { return c.Char + line })
		if err != nil || edited != text {
			return edited, err
		}
	}
	return text, c.want(flags+mark+strings.TrimSuffix(bare, "$"), text, !active)
}

// Remove uncomments the lines.
func (c Comment) Remove(text string) (string, error) {
	if err := c.Check(); err != nil {
		return "", err
	}
	flags, bare := c.parts()
	edited, err := mapLines(text, flags+pyre.Escape(c.Char)+`\s*(?:`+bare+`)`, func(line string) string { return strings.TrimLeft(line, c.Char) })
	if err != nil {
		return "", err
	}
	return edited, c.want(flags+"^[ \t]*"+bare, edited, true)
}

// parts splits the expression into its leading flags, if any, and the rest without a ^.
func (c Comment) parts() (flags, bare string) {
	bare = c.Regex
	if rest, ok := strings.CutPrefix(bare, "(?"); ok {
		if after, ok := strings.CutPrefix(strings.TrimLeft(rest, "aimsux"), ")"); ok {
			flags, bare = bare[:len(bare)-len(after)], after
		}
	}
	return flags, strings.TrimLeft(bare, "^")
}

func (c Comment) want(pattern, text string, absent bool) error {
	found, err := Search(pattern, Multiline, text)
	switch {
	case found || err != nil:
		return err
	case absent:
		return fmt.Errorf("the pattern %q %w", c.Regex, ErrNoMatch)
	}
	return fmt.Errorf("the pattern %q matches only after a line's indentation, which it must include", c.Regex)
}

func mapLines(text, pattern string, change func(string) string) (string, error) {
	compiled, err := pyre.Compile(pattern, 0)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	out.Grow(roomFor(text))
	for line := range strings.Lines(text) {
		match, err := compiled.Match(line)
		if err != nil {
			return "", err
		}
		if match != nil {
			line = change(line)
		}
		out.WriteString(line)
	}
	return out.String(), nil
}
