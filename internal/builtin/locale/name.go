package locale

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
)

// Name is a locale, language_TERRITORY.codeset@modifier, perhaps followed by a character map.
type Name string

// Decode implements [arg.Decoder].
func (n *Name) Decode(v data.Value) error {
	text, _ := v.(string)
	foreign := func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && !strings.ContainsRune("0123456789_.@- ", r)
	}
	if text == "" || text[0] < 'A' || strings.ContainsFunc(text, foreign) {
		return fmt.Errorf("must be a locale such as en_US.UTF-8, not %s", data.Repr(v))
	}
	*n = Name(text)
	return nil
}

func (n Name) parts() (language, codeset, modifier, charmap string) {
	rest, charmap, _ := strings.Cut(string(n), " ")
	if at := strings.Index(rest, "@"); at >= 0 {
		rest, modifier = rest[:at], rest[at:]
	}
	language, codeset, _ = strings.Cut(rest, ".")
	return language, codeset, modifier, charmap
}

// same reports whether two names mean one locale, as en_US.UTF-8 and en_US.utf8 do.
func (n Name) same(other string) bool {
	plain := func(n Name) string {
		language, codeset, modifier, _ := n.parts()
		return language + "." + strings.ReplaceAll(codeset, "-", "") + modifier
	}
	return strings.EqualFold(plain(n), plain(Name(other)))
}
