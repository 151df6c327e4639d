package yamlio

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
)

// parse returns the root node, or nil for a text with no document.
func parse(name, text string) (*yaml.Node, error) {
	text = normalize(text)
	root, err := decode(text)
	if err != nil && (strings.Contains(text, "?") || strings.Contains(text, `\/`)) {
		mask := newMask(text)
		text = mask.apply(text)
		if root, err = decode(text); root != nil {
			mask.undo(root)
		}
	}
	if err != nil {
		return nil, locate(name, text, err)
	}
	if root != nil && !textenc.IsASCII(text) {
		if err := checkSpaces(name, root); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// normalize removes what Salt's scanner skips and the library's does not. Lines keep their numbers.
func normalize(text string) string {
	text = strings.ReplaceAll(text, "\n\ufeff", "\n")
	if strings.HasPrefix(text, "%YAML 1.2") || strings.Contains(text, "\n%YAML 1.2") {
		text = strings.Replace(text, "%YAML 1.2", "%YAML 1.1", 1)
	}
	return text
}

var errSecondDocument = errors.New("a second document starts here, and only one is allowed")

func decode(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, errSecondDocument
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return first.Content[0], nil
}

// mask hides from the library two things that only it refuses, behind characters
// that the text does not use: ? inside a plain value in flow style, and the escape \/.
type mask struct{ question, slash string }

func newMask(text string) mask {
	var unused []string
	upper := strings.ToUpper(text)
	for r := rune(0x10FFFD); len(unused) < 2; r-- {
		if !strings.ContainsRune(text, r) && !strings.Contains(upper, fmt.Sprintf(`\U%08X`, r)) {
			unused = append(unused, string(r))
		}
	}
	return mask{unused[0], unused[1]}
}

func (m mask) apply(text string) string {
	var b strings.Builder
	last, onlyIndicators := byte('\n'), true // the last byte that is not blank; what the line has had so far
	for i := 0; i < len(text); i++ {
		c, rest := text[i], text[i+1:]
		switch {
		case c == '\\' && strings.HasPrefix(rest, `\`):
			b.WriteString(`\\`)
			i++
		case c == '\\' && strings.HasPrefix(rest, "/"):
			b.WriteString(m.slash)
			i++
		case c == '?' && !strings.ContainsRune("[{,", rune(last)) && (!onlyIndicators && last != ':' || rest != "" && rest[0] > ' '):
			b.WriteString(m.question)
		default:
			b.WriteByte(c)
		}
		if c > ' ' {
			last = c
		}
		onlyIndicators = c == '\n' || onlyIndicators && strings.ContainsRune(" -?:", rune(c))
	}
	return b.String()
}

func (m mask) undo(n *yaml.Node) {
	slash := `\/`
	if n.Style&yaml.DoubleQuotedStyle != 0 {
		slash = "/"
	}
	n.Value = strings.ReplaceAll(strings.ReplaceAll(n.Value, m.question, "?"), m.slash, slash)
	for _, child := range n.Content {
		m.undo(child)
	}
}

// locate finds the line at fault. The library names the line where the enclosing
// block starts, or none, so this looks for the fewest lines that fail in the same way.
func locate(name, text string, fault error) error {
	lines := slices.Collect(strings.Lines(text))
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		return diag.Errorf(diag.Pos{File: name, Line: i + 1}, "this line is not valid UTF-8; save the file as UTF-8")
	}
	index := sort.Search(len(lines)-1, func(i int) bool {
		_, err := decode(strings.Join(lines[:i+1], ""))
		return err != nil && err.Error() == fault.Error()
	})
	problem := strings.TrimPrefix(fault.Error(), "yaml: ")
	if strings.HasPrefix(problem, "line ") {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	advice := hint(problem, lines[index])
	// After a key it joins that line to the next, where the fault then shows.
	for i := max(0, index-1); i <= index; i++ {
		if found := falseLayoutInLine().FindString(lines[i]); found != "" {
			index, advice = i, " ("+textenc.CheckSpaces(found).Error()+")"
			break
		}
	}
	return &diag.Error{Pos: diag.Pos{File: name, Line: index + 1}, Err: syntaxError{problem, advice}}
}

type syntaxError struct{ problem, advice string }

func (e syntaxError) Error() string { return "invalid YAML: " + e.problem + e.advice }

// Advice returns the likely cause of an error of [Load] in brackets after a space, or nothing.
// Unlike the error, it never quotes the text.
func Advice(err error) string {
	fault, _ := errors.AsType[syntaxError](err)
	return fault.advice
}

func hint(problem, line string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return " (indent with spaces, not tabs)"
	case strings.HasPrefix(line, "```"):
		return " (remove the lines with ``` that were copied with it)"
	case strings.Contains(problem, "cannot start any token"):
		return " (quote a value that starts with %, @ or `)"
	case strings.Contains(problem, "mapping values are not allowed"):
		return ` (check the indentation, and quote a value that contains ": ")`
	case strings.Contains(problem, "expected key"), strings.Contains(problem, "expected '-'"):
		return " (check the indentation and the quotes)"
	case strings.Contains(problem, "end of stream"):
		return " (a quote is not closed)"
	case strings.Contains(problem, "alphabetic or numeric"), strings.Contains(problem, "unknown anchor"):
		return " (quote a value that starts with * or &)"
	}
	return ""
}
