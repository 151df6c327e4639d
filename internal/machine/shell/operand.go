package shell

import (
	"fmt"
	"strings"
)

// CheckOperands refuses text that a program could take for an option, or for
// more than one line. What names the text in the error.
func CheckOperands(what string, texts ...string) error {
	for _, text := range texts {
		if strings.HasPrefix(text, "-") || strings.ContainsAny(text, "\x00\r\n") {
			return fmt.Errorf("%s must be one line that does not start with a dash", what)
		}
	}
	return nil
}
