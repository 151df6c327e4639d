package pyre

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// Not (?s:.), since the engine keeps a frame for each time that it repeats a group.
	anyCharacter = "[\\u0000-\U0010FFFF]"
	maxNesting   = 200
)

// translator rewrites a Python pattern in the engine's syntax. Flags are
// resolved here, and named groups become plain ones, which the engine numbers as Python does.
type translator struct {
	scanner
	flags Flags
	names []string
	open  []int // the groups being read; noGroup for one that does not capture
	// tested is the highest group that a condition names, which may come later in the pattern.
	tested int

	partial    bool
	crossings  int  // how many of the parts so far can take a newline
	needsWhole bool // there can be no partial pattern
}

func newTranslator(s source, partial bool) *translator {
	return &translator{scanner: scanner{s.pattern, s.bytes}, flags: s.flags, names: []string{""}, partial: partial}
}

func (t *translator) translate() (string, error) {
	if unknown := t.flags &^ (IgnoreCase | Multiline | DotAll | Unicode | Verbose | ASCII); unknown != 0 {
		return "", fmt.Errorf("the flag %d is not supported", unknown)
	}
	branches, err := t.branches()
	switch {
	case err != nil:
		return "", err
	case t.rest != "":
		return "", errors.New("a ) has no ( before it")
	case t.tested >= len(t.names):
		return "", fmt.Errorf("there is no group '%d'", t.tested)
	}
	return strings.Join(branches, "|"), nil
}

// branches reads alternatives up to a closing bracket or the end.
func (t *translator) branches() ([]string, error) {
	var branches []string
	for {
		branch, err := t.sequence(len(branches) == 0 && len(t.open) == 0)
		if err != nil {
			return nil, err
		}
		if branches = append(branches, branch); !t.take("|") {
			return branches, nil
		}
	}
}

func (t *translator) sequence(startsPattern bool) (string, error) {
	var items []item
	repeatable := false
	for {
		if err := t.skipComments(); err != nil {
			return "", err
		}
		if t.rest == "" || t.rest[0] == '|' || t.rest[0] == ')' {
			return t.join(items), nil
		}
		if startsPattern && items == nil && t.globalFlags() {
			continue
		}
		count, err := t.count()
		switch {
		case err != nil:
			return "", err
		case count == "":
			crossings := t.crossings
			text := t.anchor()
			if repeatable = text == ""; repeatable {
				if text, err = t.atom(); err != nil {
					return "", err
				}
			}
			items = append(items, item{text, t.crossings > crossings})
		case !repeatable:
			return "", fmt.Errorf("%s has nothing before it to repeat", count)
		default:
			items[len(items)-1].text, repeatable = t.repeat(items[len(items)-1], count), false
		}
	}
}

func (t *translator) repeat(repeated item, count string) string {
	text := repeated.text + count
	if t.partial && repeated.crosses && count[0] == '{' { // the window may end before the least count
		text = `(?:\z|` + repeated.text + ")" + count
	}
	switch {
	case t.take("?"):
		return text + "?"
	case t.take("+"):
		return "(?>" + text + ")"
	}
	return text
}

func (t *translator) skipComments() error {
	for {
		switch verbose := t.flags&Verbose != 0; {
		case t.take("(?#"):
			if _, closed := t.until(")"); !closed {
				return errors.New("a comment is not closed")
			}
		case verbose && t.take("#"):
			t.until("\n")
		case !verbose || t.run(" \t\n\r\v\f", len(t.rest)) == "":
			return nil
		}
	}
}

// count reads a quantifier, if one is next. A brace that does not start one is an ordinary character.
func (t *translator) count() (string, error) {
	if sign := t.run("*+?", 1); sign != "" {
		return sign, nil
	}
	ahead := t.scanner
	if !ahead.take("{") || ahead.take("}") {
		return "", nil
	}
	least := ahead.run(decimalDigits, len(ahead.rest))
	most := least
	if ahead.take(",") {
		most = ahead.run(decimalDigits, len(ahead.rest))
	}
	if !ahead.take("}") {
		return "", nil
	}
	t.scanner = ahead
	count := "{" + cmp.Or(least, "0") + "," + most + "}"
	low, _ := strconv.Atoi(least)
	if high, err := strconv.Atoi(most); err == nil && high < low {
		return "", fmt.Errorf("%s has a minimum above its maximum", count)
	}
	return count, nil
}

// anchor reads an assertion about the position, if one is next.
func (t *translator) anchor() string {
	multiline := t.flags&Multiline != 0
	switch {
	case multiline && t.take("^"):
		return `(?m:^)`
	case multiline && t.take("$"):
		return `(?m:$)`
	case t.take("^"), t.take(`\A`):
		return `\A`
	case t.take("$"):
		if t.noteNewline(true); t.partial { // the window's last newline is not the text's
			return `\n?\z`
		}
		return `\Z`
	case t.take(`\Z`):
		return `\z`
	case t.take(`\b`):
		return wordBoundary(true, t.flags)
	case t.take(`\B`):
		return wordBoundary(false, t.flags)
	}
	return ""
}

func (t *translator) atom() (string, error) {
	switch r := t.next(); r {
	case '.':
		if t.flags&DotAll != 0 {
			t.noteNewline(true)
			return anyCharacter, nil
		}
		return ".", nil
	case '[':
		class, newline, err := t.class(t.flags)
		t.noteNewline(newline)
		return class, err
	case '(':
		return t.group()
	case '\\':
		if letter := t.run("dDsSwW", 1); letter != "" {
			t.noteNewline(hasNewline(rune(letter[0])))
			return shorthand(rune(letter[0]), t.flags), nil
		}
		if digits := t.groupDigits(); digits != "" {
			return t.reference(digits)
		}
		escaped, err := t.escapedCharacter()
		t.noteNewline(escaped == '\n')
		return character(escaped, t.flags), err
	default:
		t.noteNewline(r == '\n')
		return character(r, t.flags), nil
	}
}

func (t *translator) reference(name string) (string, error) {
	t.needsWhole = t.needsWhole || t.crossings > 0 // the group may have several lines
	n, err := groupNumber(name, t.names)
	switch {
	case err != nil:
		return "", err
	case n == 0 || slices.Contains(t.open, n):
		return "", fmt.Errorf("group '%s' refers to itself", name)
	case t.flags&IgnoreCase != 0:
		return fmt.Sprintf(`(?i:\k<%d>)`, n), nil
	}
	return fmt.Sprintf(`\k<%d>`, n), nil
}

// group reads what follows an opening bracket.
func (t *translator) group() (string, error) {
	if !t.take("?") {
		return t.capture("")
	}
	for _, kind := range []string{"=", "!", "<=", "<!"} {
		if t.take(kind) {
			return t.lookaround(kind)
		}
	}
	switch {
	case t.take(":"):
		return t.enclose("(?:", noGroup)
	case t.take(">"):
		return t.enclose("(?>", noGroup)
	case t.take("P<"):
		name, _ := t.until(">")
		if !isName(name) || slices.Contains(t.names, name) {
			return "", fmt.Errorf("the group name '%s' is not valid, or is used twice", name)
		}
		return t.capture(name)
	case t.take("P="):
		name, closed := t.until(")")
		if !closed || !isName(name) {
			return "", errors.New("(?P= needs a group's name and a )")
		}
		return t.reference(name)
	case t.take("("):
		return t.conditional()
	}
	return t.scopedFlags()
}

func isName(name string) bool {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}

func (t *translator) capture(name string) (string, error) {
	t.names = append(t.names, name)
	return t.enclose("(", len(t.names)-1)
}

func (t *translator) enclose(opening string, number int) (string, error) {
	branches, err := t.body(number)
	return opening + strings.Join(branches, "|") + ")", err
}

func (t *translator) body(number int) ([]string, error) {
	if len(t.open) >= maxNesting {
		return nil, fmt.Errorf("groups are nested deeper than the limit of %d", maxNesting)
	}
	t.open = append(t.open, number)
	branches, err := t.branches()
	t.open = t.open[:len(t.open)-1]
	if err == nil && !t.take(")") {
		err = errors.New("a ( is not closed")
	}
	return branches, err
}

func (t *translator) conditional() (string, error) {
	name, _ := t.until(")")
	n, err := strconv.Atoi(name)
	if err != nil {
		n = slices.Index(t.names, name)
	}
	if n < 1 {
		return "", fmt.Errorf("there is no group '%s'", name)
	}
	t.tested = max(t.tested, n)
	branches, err := t.body(noGroup)
	if err != nil {
		return "", err
	}
	if len(branches) > 2 {
		return "", errors.New("a condition has more than two branches")
	}
	branches = append(branches, "")
	return fmt.Sprintf("(?(%d)(?:%s)|(?:%s))", n, branches[0], branches[1]), nil
}

// flagLetters reads letters such as the "im" of (?im).
func (s *scanner) flagLetters() (flags Flags) {
	const letters = "imsuxa"
	values := [...]Flags{IgnoreCase, Multiline, DotAll, Unicode, Verbose, ASCII}
	for _, letter := range s.run(letters, len(s.rest)) {
		flags |= values[strings.IndexRune(letters, letter)]
	}
	return flags
}

func (t *translator) globalFlags() bool {
	ahead := t.scanner
	if !ahead.take("(?") {
		return false
	}
	flags := ahead.flagLetters()
	if flags == 0 || !ahead.take(")") {
		return false
	}
	t.scanner = ahead
	t.flags |= flags
	return true
}

func (t *translator) scopedFlags() (string, error) {
	on, off := t.flagLetters(), Flags(0)
	if on != 0 && t.take(")") {
		return "", errors.New("flags such as (?i) must stand at the start")
	}
	if t.take("-") {
		off = t.flagLetters()
	}
	if on|off == 0 || !t.take(":") {
		return "", errors.New("(? is not followed by a known kind of group")
	}
	if on&Unicode != 0 {
		off |= ASCII
	}
	outer := t.flags
	defer func() { t.flags = outer }()
	t.flags = (outer | on) &^ off
	return t.enclose("(?:", noGroup)
}
