package textedit

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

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
		return c.unicode.NewEncoder().String(text)
	}
	if c.highest == 0 {
		return text, nil
	}
	var out []byte
	for _, r := range text {
		switch {
		case r <= c.highest:
			out = append(out, byte(r))
		case e.Errors == "replace":
			out = append(out, '?')
		case e.Errors == "xmlcharrefreplace":
			out = fmt.Appendf(out, "&#%d;", r)
		case e.Errors != "ignore":
			return "", fmt.Errorf("the character %U cannot be written in %s", r, c.name)
		}
	}
	return string(out), nil
}

// FromBytes decodes a file's content. What it cannot decode is an error, since an edit would lose it.
func (e Encoding) FromBytes(content string) (string, error) {
	c := e.Charset
	switch {
	case c.unicode != nil:
		// The decoder puts U+FFFD for what is wrong, and follows a mark of either order, so only the way back shows a loss.
		text, err := c.unicode.NewDecoder().String(content)
		again, _ := e.ToBytes(text)
		mark, _ := e.ToBytes("")
		const swappedMark = "\ufffe"
		if err == nil && (again == content || again == mark+content) && !strings.HasPrefix(text, swappedMark) {
			return text, nil
		}
	case c.highest == 0xff:
		return textenc.FromLatin1(content), nil
	case !e.Given(), c.highest == 0 && utf8.ValidString(content), textenc.IsASCII(content):
		return content, nil
	}
	return "", errors.New("the file is not in " + c.name)
}
