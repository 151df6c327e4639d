package yamlio

import (
	"strings"
	"unicode/utf8"
)

// page is the text being written, and the state of its last line.
type page struct {
	out        strings.Builder
	style      Style
	column     int
	afterSpace bool // the next word needs no space before it
	inMargin   bool // the line holds only indentation and bullets
}

// put writes text directly after what is there.
func (p *page) put(text string) {
	p.out.WriteString(text)
	p.column += utf8.RuneCountInString(text)
	p.afterSpace, p.inMargin = false, false
}

// word writes text with a space before it, if one is needed.
func (p *page) word(text string) {
	if !p.afterSpace {
		p.put(" ")
	}
	p.put(text)
}

// bullet writes a mark after which a nested block may start on the same line.
func (p *page) bullet(mark string) {
	inMargin := p.inMargin
	p.word(mark)
	p.inMargin = inMargin
}

func (p *page) endLine(lineBreak rune) {
	p.out.WriteRune(lineBreak)
	p.column, p.inMargin = 0, true
}

// startLine moves to a column, on a new line unless this one is still blank up to there.
func (p *page) startLine(indent int) {
	if !p.inMargin || p.column > indent || p.column == indent && !p.afterSpace {
		p.endLine('\n')
	}
	for ; p.column < indent; p.column++ {
		p.out.WriteByte(' ')
	}
	p.afterSpace, p.inMargin = true, true
}

func (p *page) full() bool { return p.column > p.style.Width }

func (p *page) wrap(indent int) {
	if p.full() {
		p.startLine(indent)
	}
}
