// Package textenc turns the bytes of files into text.
package textenc

import (
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a leading byte order mark, and converts to UTF-8 if the mark says UTF-16.
// Call it once, where the bytes are read.
func Decode(content string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), content) // it replaces what is malformed, and cannot fail
	return text
}

// ReadFile returns a file's decoded text.
func ReadFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	return Decode(string(content)), err
}
