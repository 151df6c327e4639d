package jsonio

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
)

// Style is how to lay a document out. The zero value is one line, with ", " and ": ", in UTF-8.
type Style struct {
	Multiline bool // Python's indent is not None
	Indent    int
	SortKeys  bool
	ASCII     bool
	// ItemSeparator and KeySeparator are Python's separators; empty means the default.
	ItemSeparator, KeySeparator string
	// Safe makes any value into standard JSON that a terminal can show, and never fails.
	// Control characters are escaped. Binary data becomes text in which a byte that is
	// not UTF-8 reads \xNN. What else JSON cannot hold, such as NaN, becomes a string.
	Safe bool
}

// Aliases can make a small value stand for an endless text.
const maxDumped = 256 << 20

// Dump writes what json.dumps writes.
func Dump(v data.Value, style Style) (string, error) {
	comma := ", "
	if style.Multiline {
		comma = ","
	}
	style.ItemSeparator = cmp.Or(style.ItemSeparator, comma)
	style.KeySeparator = cmp.Or(style.KeySeparator, ": ")
	w := writer{style: style}
	w.Grow(256)
	if err := w.value(v, 0); err != nil {
		return "", err
	}
	return w.String(), nil
}

type writer struct {
	strings.Builder
	style Style
}

// refuse fails, or in the safe style writes a stand-in.
func (w *writer) refuse(standIn string, err error) error {
	if !w.style.Safe {
		return err
	}
	w.quote(standIn)
	return nil
}

func (w *writer) value(v data.Value, depth int) error {
	if depth > maxDepth {
		return w.refuse("...", fmt.Errorf("the value contains itself, or is nested deeper than the limit of %d levels", maxDepth))
	}
	if !w.style.Safe && w.Len() > maxDumped {
		return fmt.Errorf("the JSON text is longer than the limit of %d MiB", maxDumped>>20)
	}
	switch t := v.(type) {
	case string:
		w.quote(t)
	case data.Bytes:
		return w.refuse(string(t), errors.New("binary data cannot be written as JSON"))
	case *data.Map:
		return w.object(t, depth)
	case *data.List, data.Tuple:
		items, _ := data.Items(v)
		return w.each("[]", len(items), depth, func(i int) error { return w.value(items[i], depth+1) })
	default:
		text, ok := literal(v)
		if !ok {
			return w.refuse(data.Repr(v), fmt.Errorf("%s cannot be written as JSON", data.Repr(v)))
		}
		if f, ok := v.(float64); ok && w.style.Safe && (math.IsNaN(f) || math.IsInf(f, 0)) {
			w.quote(text)
		} else {
			w.WriteString(text)
		}
	}
	return nil
}

// literal returns the text of a null, boolean or number.
func literal(v data.Value) (string, bool) {
	switch t := v.(type) {
	case nil:
		return "null", true
	case int64:
		return strconv.FormatInt(t, 10), true
	case bool, *big.Int:
		return fmt.Sprint(t), true
	case float64:
		if math.IsNaN(t) {
			return "NaN", true
		}
		return strings.Replace(data.Repr(t), "inf", "Infinity", 1), true
	}
	return "", false
}

func (w *writer) object(m *data.Map, depth int) error {
	var keys []data.Value
	var sortable bool
	if !w.style.SortKeys {
		keys = m.Keys()
	} else if keys, sortable = nested.SortedKeys(m); !sortable && !w.style.Safe {
		return errors.New("keys of different types cannot be sorted")
	}
	return w.each("{}", len(keys), depth, func(i int) error {
		if err := w.key(keys[i]); err != nil {
			return err
		}
		w.WriteString(w.style.KeySeparator)
		return w.value(m.Get(keys[i]), depth+1)
	})
}

func (w *writer) key(key data.Value) error {
	text, ok := key.(string)
	if !ok {
		text, ok = literal(key)
	}
	if !ok {
		return w.refuse(data.Repr(key), fmt.Errorf("%s cannot be a key in JSON", data.TypeName(key)))
	}
	w.quote(text)
	return nil
}

func (w *writer) each(brackets string, count, depth int, write func(i int) error) error {
	w.WriteByte(brackets[0])
	for i := range count {
		if i > 0 {
			w.WriteString(w.style.ItemSeparator)
		}
		w.newline(depth + 1)
		if err := write(i); err != nil {
			return err
		}
	}
	if count > 0 {
		w.newline(depth)
	}
	w.WriteByte(brackets[1])
	return nil
}

func (w *writer) newline(depth int) {
	if w.style.Multiline {
		w.WriteByte('\n')
		w.WriteString(strings.Repeat(" ", depth*max(w.style.Indent, 0)))
	}
}

func isPlain(r rune) bool { return r >= ' ' && r <= '~' && r != '"' && r != '\\' }

func (w *writer) quote(text string) {
	plain := 0
	for plain < len(text) && isPlain(rune(text[plain])) {
		plain++
	}
	w.Grow(len(text) + len(`""`))
	w.WriteByte('"')
	w.WriteString(text[:plain])
	for text = text[plain:]; len(text) > 0; {
		r, size := utf8.DecodeRuneInString(text)
		stray := r == utf8.RuneError && size == 1
		switch {
		case isPlain(r):
			w.WriteByte(byte(r))
		case strings.ContainsRune(escapedBytes, r):
			w.WriteByte('\\')
			w.WriteByte(escapeLetters[strings.IndexRune(escapedBytes, r)])
		case stray && w.style.Safe:
			fmt.Fprintf(w, `\\x%02x`, text[0])
		case stray && w.style.ASCII: // as Python holds such a byte
			fmt.Fprintf(w, `\udc%02x`, text[0])
		case r < ' ', w.style.ASCII, w.style.Safe && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(w, `\u%04x`, unit)
			}
		default:
			w.WriteString(text[:size])
		}
		text = text[size:]
	}
	w.WriteByte('"')
}
