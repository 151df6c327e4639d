// Package textenc converts between UTF-8 and the other encodings that files come in.
// golang.org/x/text would do, but is much to link into the runner for so little.
package textenc

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// Decode drops a leading byte order mark, and converts to UTF-8 if the mark says UTF-16.
// Other text, and UTF-16 that is cut short, is returned as it is.
func Decode(text string) string {
	var order binary.ByteOrder
	switch {
	case strings.HasPrefix(text, "\xff\xfe"):
		order = binary.LittleEndian
	case strings.HasPrefix(text, "\xfe\xff"):
		order = binary.BigEndian
	}
	if order == nil || len(text)%2 != 0 {
		return strings.TrimPrefix(text, "\ufeff")
	}
	raw := []byte(text[2:])
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = order.Uint16(raw[2*i:])
	}
	return string(utf16.Decode(units))
}
