package textedit

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textenc"
)

// Charset is an encoding argument. The zero value passes bytes through.
type Charset struct {
	name    string
	highest rune              // of an encoding with a byte for each character
	unicode encoding.Encoding // of any other but plain UTF-8
}

// Decode implements arg.Decoder.
func (c *Charset) Decode(v data.Value) error {
	if *c = (Charset{}); !data.Truth(v) {
		return nil
	}
	c.name = data.Str(v)
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(c.name)) {
	case "utf8":
	case "utf8sig":
		c.unicode = unicode.UTF8BOM
	case "ascii", "usascii":
		c.highest = 0x7f
	case "latin1", "iso88591":
		c.highest = 0xff
	case "utf16":
		c.unicode = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "utf16le":
		c.unicode = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf16be":
		c.unicode = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return fmt.Errorf("names %q, which xssh does not support: it has UTF-8, UTF-16, ASCII and Latin-1", c.name)
	}
	return nil
}

// Encoding is the arguments that say how a file's text is stored.
type Encoding struct {
	Charset Charset `arg:"encoding,keyword"`        // The file's encoding: UTF-8, UTF-16, ASCII or Latin-1.
	Errors  string  `arg:"encoding_errors,keyword"` // What to do with a character that it lacks: strict, ignore or replace.
}

// Given reports whether an encoding was named.
func (e Encoding) Given() bool { return e.Charset.name != "" }

// ToBytes encodes a text.
func (e Encoding) ToBytes(text string) (string, error) {
	c := e.Charset
	if c.unicode != nil {
		return transformed(c.unicode.NewEncoder(), text, 2*len(text))
	}
	if c.highest == 0 || textenc.IsASCII(text) {
		return text, nil
	}
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		switch {
		case r <= c.highest:
			out.WriteByte(byte(r))
		case e.Errors == "replace":
			out.WriteByte('?')
		case e.Errors == "xmlcharrefreplace":
			fmt.Fprintf(&out, "&#%d;", r)
		case e.Errors != "ignore":
			return "", fmt.Errorf("the character %U cannot be written in %s", r, c.name)
		}
	}
	return out.String(), nil
}

// transformed is [transform.String] without its copies, for a result of about that size.
func transformed(t transform.Transformer, text string, size int) (string, error) {
	const longestMark = 3
	var out strings.Builder
	out.Grow(size + longestMark)
	_, err := io.Copy(&out, transform.NewReader(strings.NewReader(text), t))
	return out.String(), err
}

// FromBytes decodes a file's content. What it cannot decode is an error, since an edit would lose it.
func (e Encoding) FromBytes(content string) (string, error) {
	c := e.Charset
	switch {
	case c.unicode != nil:
		// The decoder puts U+FFFD for what is wrong, and follows a mark of either order, so only the way back shows a loss.
		text, err := transformed(c.unicode.NewDecoder(), content, len(content))
		again, _ := e.ToBytes(text)
		mark, _ := e.ToBytes("")
		const swappedMark = "\ufffe"
		if err == nil && (again == content || strings.TrimPrefix(again, mark) == content) && !strings.HasPrefix(text, swappedMark) {
			return text, nil
		}
	case c.highest == 0xff:
		return textenc.FromLatin1(content), nil
	case !e.Given(), c.highest == 0 && utf8.ValidString(content), textenc.IsASCII(content):
		return content, nil
	}
	return "", errors.New("the file is not in " + c.name)
}
