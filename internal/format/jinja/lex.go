package jinja

import (
	"strings"
	"unicode"
)

type tokenKind uint8

const (
	tokenEOF tokenKind = iota
	tokenText
	tokenPrintStart
	tokenPrintEnd
	tokenTagStart
	tokenTagEnd
	tokenName
	tokenString
	tokenNumber
	tokenOperator
	tokenComment // never emitted: only an opener
)

type token struct {
	kind  tokenKind
	line  int
	text  string
	value Value // of a number
}

// opener is a delimiter that ends plain text.
type opener struct {
	kind      tokenKind
	at, end   int
	wholeLine bool
}

type lexer struct {
	Syntax
	source    string
	pos, line int
	tokens    []token
}

func lex(syntax Syntax, source string) []token {
	if strings.Contains(source, "\r") {
		source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	}
	if !syntax.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	l := &lexer{Syntax: syntax.withDefaults(), source: source, line: 1}
	for {
		open, found := l.nextOpener()
		if !found {
			l.emitText(l.rest(), len(source))
			return append(l.tokens, token{kind: tokenEOF, line: l.line})
		}
		l.textBefore(open)
		switch {
		case open.kind == tokenComment:
			l.comment(open)
		case open.kind == tokenTagStart && !open.wholeLine && l.raw():
		default:
			l.code(open)
		}
	}
}

func (l *lexer) rest() string { return l.source[l.pos:] }

func (l *lexer) moveTo(pos int) {
	l.line += strings.Count(l.source[l.pos:pos], "\n")
	l.pos = pos
}

func (l *lexer) skipSpace() { l.moveTo(len(l.source) - len(trimLeftSpace(l.rest()))) }

func (l *lexer) emit(kind tokenKind, text string) {
	l.tokens = append(l.tokens, token{kind: kind, line: l.line, text: text})
}

func (l *lexer) emitText(text string, next int) {
	if text != "" {
		l.emit(tokenText, strings.ReplaceAll(text, "\n", l.Newline))
	}
	l.moveTo(next)
}

func (l *lexer) nextOpener() (opener, bool) {
	candidates := [...]struct {
		text      string
		kind      tokenKind
		wholeLine bool
	}{
		{l.VariableStart, tokenPrintStart, false}, {l.BlockStart, tokenTagStart, false}, {l.CommentStart, tokenComment, false},
		{l.LineStatement, tokenTagStart, true}, {l.LineComment, tokenComment, true},
	}
	var starts [256]bool
	for _, c := range candidates {
		if c.text != "" {
			starts[c.text[0]] = true
		}
	}
	for i := l.pos; i < len(l.source); i++ {
		if !starts[l.source[i]] {
			continue
		}
		var best opener
		for _, c := range candidates {
			if c.text == "" || i+len(c.text) <= best.end || !strings.HasPrefix(l.source[i:], c.text) {
				continue
			}
			at := i
			if c.wholeLine {
				at = l.pos + len(strings.TrimRight(l.source[l.pos:i], " \t\v"))
				if c.kind == tokenTagStart && !l.startsLine(at) {
					continue
				}
			}
			best = opener{c.kind, at, i + len(c.text), c.wholeLine}
		}
		if best.end > 0 {
			return best, true
		}
	}
	return opener{}, false
}

func (l *lexer) startsLine(pos int) bool { return pos == 0 || l.source[pos-1] == '\n' }

// textBefore emits the text up to an opener, less the space that the opener eats.
func (l *lexer) textBefore(open opener) {
	text, after := l.source[l.pos:open.at], l.source[open.end:]
	switch {
	case strings.HasPrefix(after, "-"):
		text = trimRightSpace(text)
		open.end++
	case strings.HasPrefix(after, "+"):
		open.end++
	case l.LstripBlocks && open.kind != tokenPrintStart:
		if start := strings.LastIndexByte(text, '\n') + 1; l.startsLine(l.pos+start) && trimLeftSpace(text[start:]) == "" {
			text = text[:start]
		}
	}
	l.emitText(text, open.end)
}

// closerEnd returns where a closing delimiter at pos ends, with the space that it eats, or -1.
func (l *lexer) closerEnd(pos int, closer string, isBlock bool) int {
	rest := l.source[pos:]
	switch {
	case rest == "":
	case rest[0] == '-' && strings.HasPrefix(rest[1:], closer):
		return len(l.source) - len(trimLeftSpace(rest[1+len(closer):]))
	case rest[0] == '+' && isBlock && strings.HasPrefix(rest[1:], closer):
		return pos + 1 + len(closer)
	case strings.HasPrefix(rest, closer):
		if isBlock && l.TrimBlocks && strings.HasPrefix(rest[len(closer):], "\n") {
			pos++
		}
		return pos + len(closer)
	}
	return -1
}

func (l *lexer) comment(open opener) {
	if open.wholeLine {
		line, _, _ := strings.Cut(l.rest(), "\n")
		l.pos += len(line)
		return
	}
	i := strings.Index(l.rest(), l.CommentEnd)
	if i < 0 {
		failAt(l.line, "this comment has no closing %s", l.CommentEnd)
	}
	if i > 0 && strings.ContainsRune("-+", rune(l.rest()[i-1])) {
		i--
	}
	l.moveTo(l.closerEnd(l.pos+i, l.CommentEnd, true))
}

// bareTagEnd returns where a tag that holds only word ends, or -1.
func (l *lexer) bareTagEnd(inside, word string, trims bool) int {
	rest, ok := strings.CutPrefix(trimLeftSpace(inside), word)
	if !ok {
		return -1
	}
	return l.closerEnd(len(l.source)-len(trimLeftSpace(rest)), l.BlockEnd, trims)
}

// raw takes a whole raw block, if the tag just opened starts one.
func (l *lexer) raw() bool {
	line, start := l.line, l.bareTagEnd(l.rest(), "raw", false)
	if start < 0 {
		return false
	}
	l.moveTo(start)
	for from := start; ; {
		i := strings.Index(l.source[from:], l.BlockStart)
		if i < 0 {
			failAt(line, `this "raw" has no "endraw"`)
		}
		open := opener{kind: tokenTagStart, at: from + i, end: from + i + len(l.BlockStart)}
		inside := l.source[open.end:]
		if strings.HasPrefix(inside, "-") || strings.HasPrefix(inside, "+") {
			inside = inside[1:]
		}
		if end := l.bareTagEnd(inside, "endraw", true); end >= 0 {
			l.textBefore(open)
			l.moveTo(end)
			return true
		}
		from = open.at + 1
	}
}

// code takes the tokens between two delimiters.
func (l *lexer) code(open opener) {
	closer, endKind := l.BlockEnd, tokenTagEnd
	if open.kind == tokenPrintStart {
		closer, endKind = l.VariableEnd, tokenPrintEnd
	}
	line := l.line
	l.emit(open.kind, "")
	var brackets []token
	for {
		end := -1
		if open.wholeLine && len(brackets) == 0 {
			end = l.lineStatementEnd()
		}
		if end < 0 {
			l.skipSpace()
		}
		if !open.wholeLine && len(brackets) == 0 {
			end = l.closerEnd(l.pos, closer, endKind == tokenTagEnd)
		}
		switch {
		case end >= 0:
			l.emit(endKind, closer)
			l.moveTo(end)
			return
		case l.rest() == "":
			failAt(line, "this tag has no closing %s", closer)
		}
		l.word()
		brackets = balance(brackets, l.tokens[len(l.tokens)-1])
	}
}

// lineStatementEnd returns the end of the blank rest of this line and of the blank lines after it, or -1.
func (l *lexer) lineStatementEnd() int {
	space := len(l.rest()) - len(trimLeftSpace(l.rest()))
	if space == len(l.rest()) {
		return len(l.source)
	}
	if i := strings.LastIndexByte(l.rest()[:space], '\n'); i >= 0 {
		return l.pos + i + 1
	}
	return -1
}

func balance(open []token, t token) []token {
	if t.kind != tokenOperator {
		return open
	}
	if strings.Contains("([{", t.text) {
		return append(open, t)
	}
	i := strings.Index(")]}", t.text)
	switch {
	case i < 0:
		return open
	case len(open) == 0:
		failAt(t.line, "unexpected %q", t.text)
	}
	if last := open[len(open)-1]; last.text != "([{"[i:i+1] {
		failAt(t.line, "unexpected %q: the %q on line %d is still open", t.text, last.text, last.line)
	}
	return open[:len(open)-1]
}

// isSpace is Python's idea of white space.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

func trimLeftSpace(s string) string  { return strings.TrimLeftFunc(s, isSpace) }
func trimRightSpace(s string) string { return strings.TrimRightFunc(s, isSpace) }
