package jinja

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/xssh/xssh/data"
)

func bytesMethods() map[string]Func {
	return map[string]Func{
		"decode": decode,
		"hex": func(c *Call) Value {
			c.Bind(0)
			return hex.EncodeToString([]byte(c.Input.(data.Bytes)))
		},
	}
}

// codec is a text encoding, and what to do with what it cannot hold.
type codec struct {
	*Call
	name, errors string
	highest      rune // 0xff or less if a character is a byte
}

func (c *Call) codec() codec {
	c.Bind(0, "encoding", "errors")
	k := codec{Call: c, errors: c.Text(c.Arg(1, "strict")), highest: utf8.MaxRune}
	k.name = strings.NewReplacer("-", "", "_", "").Replace(lower(c.Text(c.Arg(0, "utf8"))))
	switch k.name {
	case "utf8", "utf16le":
	case "ascii", "usascii":
		k.highest = 0x7f
	case "latin1", "iso88591":
		k.highest = 0xff
	default:
		c.Failf("xssh does not support the encoding %s", data.Repr(c.Args[0]))
	}
	return k
}

func (k codec) substitute(replacement string) string {
	switch k.errors {
	case "ignore":
		return ""
	case "replace":
	case "strict":
		k.Failf("the text is not all %s", k.name)
	default:
		k.Failf("xssh does not support errors=%q", k.errors)
	}
	return replacement
}

var utf16le = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)

func encode(c *Call) Value {
	k, text := c.codec(), c.Text(c.Input)
	c.run.makeText(len(text))
	var encoded []byte
	switch k.name {
	case "utf8":
		return data.Bytes(text)
	case "utf16le":
		wide, _ := utf16le.NewEncoder().String(text) // it replaces what is malformed, and cannot fail
		return data.Bytes(wide)
	}
	for _, r := range text {
		if r <= k.highest {
			encoded = append(encoded, byte(r))
		} else {
			encoded = append(encoded, k.substitute("?")...)
		}
	}
	return data.Bytes(encoded)
}

func decode(c *Call) Value {
	k, encoded := c.codec(), []byte(c.Input.(data.Bytes))
	if k.name == "utf16le" {
		text, _ := utf16le.NewDecoder().Bytes(encoded[:len(encoded)&^1])
		if len(encoded)%2 == 1 {
			return string(text) + k.substitute("\uFFFD")
		}
		return string(text)
	}
	var b strings.Builder
	for len(encoded) > 0 {
		r, size := rune(encoded[0]), 1
		if k.name == "utf8" {
			r, size = utf8.DecodeRune(encoded)
		}
		if encoded = encoded[size:]; r > k.highest || r == utf8.RuneError && size == 1 {
			b.WriteString(k.substitute("\uFFFD"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
