package textedit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textenc"
)

// Charset is an encoding argument. The zero value passes bytes through.
type Charset struct {
	name    string
	highest rune   // of an encoding with a byte for each character
	mark    string // the byte order mark
	order   interface {
		binary.ByteOrder
		binary.AppendByteOrder
	} // of UTF-16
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
		c.mark = "\xef\xbb\xbf"
	case "ascii", "usascii":
		c.highest = 0x7f
	case "latin1", "iso88591":
		c.highest = 0xff
	case "utf16":
		c.order, c.mark = binary.LittleEndian, "\xff\xfe"
	case "utf16le":
		c.order = binary.LittleEndian
	case "utf16be":
		c.order = binary.BigEndian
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
	if c.order == nil && c.highest == 0 {
		return c.mark + text, nil
	}
	out := []byte(c.mark)
	for _, r := range text {
		switch {
		case c.order != nil:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = c.order.AppendUint16(out, unit)
			}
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
	content = strings.TrimPrefix(content, c.mark)
	switch {
	case c.order != nil:
		units := make([]uint16, len(content)/2)
		for i := range units {
			units[i] = c.order.Uint16([]byte(content[2*i : 2*i+2]))
		}
		const swappedMark = "\ufffe"
		text := string(utf16.Decode(units))
		if again, _ := e.ToBytes(text); again == c.mark+content && !strings.HasPrefix(text, swappedMark) {
			return text, nil
		}
	case c.highest == 0xff:
		return textenc.FromLatin1(content), nil
	case !e.Given(), c.highest == 0 && utf8.ValidString(content), textenc.IsASCII(content):
		return content, nil
	}
	return "", errors.New("the file is not in " + c.name)
}
