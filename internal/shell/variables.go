package shell

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/arg"
)

// Variables is an argument that adds to a tool's environment: a map, or a list of maps.
type Variables []string

// Decode implements [arg.Decoder].
func (e *Variables) Decode(v data.Value) error {
	var pairs arg.Pairs
	err := pairs.Decode(v)
	*e = nil
	for key, value := range pairs.All() {
		name := data.Str(key)
		if name == "" || strings.Contains(name, "=") {
			return fmt.Errorf("has %q, which cannot name a variable", name)
		}
		*e = append(*e, name+"="+data.Str(value))
	}
	return err
}
