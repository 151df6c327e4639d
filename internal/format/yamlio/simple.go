package yamlio

import (
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textenc"
)

// simpleReader reads the YAML that most SLS render to, several times as fast as the library: block maps and lists,
// literal blocks, and scalars and flow collections of one line. It gives up on all else, and on every fault,
// so the library alone says what is an error. Its methods report false for that.
type simpleReader struct {
	loader
	text      string
	at        int
	line      int
	lineStart int
	indent    int // of the line that at is on; -1 at the end of the text

	plainNode yaml.Node
	items     []data.Value // of the lists that are open, so that each is made at its final size
	entries   []simpleEntry
	recent    [128]recentScalar
}

type simpleEntry struct {
	key, value data.Value
	line       int
}

const (
	maxSimpleDepth = 100
	maxSimpleKey   = 1000 // YAML allows a key 1024 characters
)

func loadSimple(text string, dialect Dialect) (data.Value, bool) {
	if !hasSimpleCharacters(text) {
		return nil, false
	}
	r := simpleReader{loader: loader{dialect: dialect}, text: text, line: 1}
	r.plainNode.Kind = yaml.ScalarNode
	if r.skipEmptyLines(); r.indent == 0 && strings.HasPrefix(text[r.at:], "---\n") {
		r.at += len("---")
		r.endLine()
	}
	if r.indent < 0 {
		return nil, false
	}
	value, ok := r.block(-1)
	return value, ok && r.indent < 0
}

// hasSimpleCharacters refuses tabs, line ends other than \n, byte order marks, false spaces, and what YAML forbids.
func hasSimpleCharacters(text string) bool {
	for _, c := range text {
		if (c < ' ' || c > '~') && c != '\n' && (c < 0xa0 || c == '\u2028' || c == '\u2029' || c == '\ufeff' || c >= utf8.RuneError && c <= 0xffff) {
			return false
		}
	}
	return textenc.CheckSpaces(text) == nil
}

// peek returns the byte that far ahead. The text ends in as many newlines as are asked for.
func (r *simpleReader) peek(ahead int) byte {
	if at := r.at + ahead; at < len(r.text) {
		return r.text[at]
	}
	return '\n'
}

// atIndicator reports whether c comes next, as a word of its own.
func (r *simpleReader) atIndicator(c byte) bool {
	return r.peek(0) == c && (r.peek(1) == ' ' || r.peek(1) == '\n')
}

func (r *simpleReader) skipSpaces() {
	for r.peek(0) == ' ' {
		r.at++
	}
}

// nextLine goes to the start of the next line, and returns the rest of this one with its newline.
func (r *simpleReader) nextLine() string {
	rest := r.text[r.at:]
	if end := strings.IndexByte(rest, '\n'); end >= 0 {
		rest = rest[:end+1]
	}
	r.at += len(rest)
	r.line, r.lineStart = r.line+1, r.at
	return rest
}

// skipEmptyLines goes from the start of a line to the next thing that is no comment.
func (r *simpleReader) skipEmptyLines() {
	for r.at < len(r.text) {
		if r.skipSpaces(); r.peek(0) != '\n' && r.peek(0) != '#' {
			r.indent = r.at - r.lineStart
			return
		}
		r.nextLine()
	}
	r.indent = -1
}

// endLine goes on to the next thing if at most a comment is left of this line.
func (r *simpleReader) endLine() bool {
	if r.skipSpaces(); r.peek(0) != '\n' && (r.peek(0) != '#' || r.text[r.at-1] != ' ') {
		return false
	}
	r.nextLine()
	r.skipEmptyLines()
	return true
}

// block reads a value that starts a line or follows a dash. The collection around it is indented by outer.
func (r *simpleReader) block(outer int) (data.Value, bool) {
	column, start := r.at-r.lineStart, r.at
	if r.atIndicator('-') {
		return r.blockList(column)
	}
	if key, ok := r.entryKey(false); ok {
		return r.blockMap(column, key)
	}
	r.at = start
	return r.restOfLine(outer)
}

func (r *simpleReader) restOfLine(outer int) (data.Value, bool) {
	if r.peek(0) == '|' {
		return r.literal(outer)
	}
	value, ok := r.inline(false)
	return value, ok && r.endLine()
}

func (r *simpleReader) blockList(column int) (data.Value, bool) {
	first := len(r.items)
	r.depth++
	for more := true; more; more = r.indent == column && r.atIndicator('-') {
		var item data.Value
		ok := r.depth < maxSimpleDepth
		if r.at++; ok && (!r.endLine() || r.indent > column) {
			item, ok = r.block(column)
		}
		if !ok || r.indent > column {
			return nil, false
		}
		r.items = append(r.items, item)
	}
	return r.closeList(first), true
}

func (r *simpleReader) blockMap(column int, key data.Value) (data.Value, bool) {
	first := len(r.entries)
	r.depth++
	for {
		entry, ok := simpleEntry{key: key, line: r.line}, true
		switch {
		case r.depth >= maxSimpleDepth:
			ok = false
		case !r.endLine():
			entry.value, ok = r.restOfLine(column)
		case r.indent > column, r.indent == column && r.atIndicator('-'):
			entry.value, ok = r.block(column)
		}
		if !ok || r.indent > column {
			return nil, false
		}
		if r.entries = append(r.entries, entry); r.indent < column {
			return r.closeMap(first)
		}
		if key, ok = r.entryKey(false); !ok {
			return nil, false
		}
	}
}

func (r *simpleReader) closeList(first int) *data.List {
	list := &data.List{Items: make([]data.Value, len(r.items)-first)}
	copy(list.Items, r.items[first:])
	r.items, r.depth = r.items[:first], r.depth-1
	return list
}

func (r *simpleReader) closeMap(first int) (data.Value, bool) {
	entries := r.entries[first:]
	m := data.MakeMap(len(entries))
	m.Ordered = r.dialect != Plain
	for _, entry := range entries {
		m.SetAt(entry.key, entry.value, entry.line)
	}
	r.entries, r.depth = r.entries[:first], r.depth-1
	return m, m.Len() == len(entries)
}

// entryKey reads a key and its colon.
func (r *simpleReader) entryKey(inFlow bool) (data.Value, bool) {
	start := r.at
	key, ok := r.oneLineScalar(inFlow)
	if r.skipSpaces(); !ok || !r.atIndicator(':') || r.at-start > maxSimpleKey {
		return nil, false
	}
	r.at++
	return key, true
}

// literal reads a block that starts with | or |-, and whose first line shows its indentation.
func (r *simpleReader) literal(outer int) (data.Value, bool) {
	header := r.nextLine()
	r.skipSpaces()
	indent := r.at - r.lineStart
	if header != "|\n" && header != "|-\n" || outer < 0 || indent <= outer || r.peek(0) == '\n' {
		return nil, false
	}
	var lines strings.Builder
	for r.at < len(r.text) && (r.at-r.lineStart == indent || r.peek(0) == '\n') {
		lines.WriteString(r.nextLine())
		for r.at-r.lineStart < indent && r.peek(0) == ' ' {
			r.at++
		}
	}
	r.skipEmptyLines()
	text := lines.String()
	end := len(strings.TrimRight(text, "\n"))
	if header == "|\n" && end < len(text) {
		end++
	}
	return text[:end], true
}
