package shell

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// Variables is an argument that adds to a program's environment: a map, or a list of maps. It holds KEY=value.
type Variables []string

// Decode implements [arg.Decoder]. A null value makes a variable empty.
func (vars *Variables) Decode(v data.Value) error {
	*vars = nil
	if !data.Truth(v) {
		return nil
	}
	var pairs arg.Pairs
	if pairs.Decode(v) != nil {
		return errors.New(`must be a map, or a list of "NAME: value"`)
	}
	for key := range pairs.All() {
		name := data.Str(key)
		if name == "" || strings.Contains(name, "=") {
			return fmt.Errorf("holds %q, which cannot be the name of a variable", name)
		}
		*vars = append(*vars, name+"="+pairs.Text(key))
	}
	return nil
}

// PrependPath returns the variables with folders, if there are any, at the front of their PATH or else of the inherited one.
func PrependPath(vars []string, folders string) []string {
	if folders == "" {
		return vars
	}
	path := os.Getenv("PATH")
	for _, pair := range vars {
		if value, ok := strings.CutPrefix(pair, "PATH="); ok {
			path = value
		}
	}
	return append(vars, "PATH="+folders+":"+path)
}
