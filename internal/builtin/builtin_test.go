package builtin

import (
	"reflect"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
)

func TestNullMeansTheDefaultInEveryState(t *testing.T) {
	for _, name := range state.Names() {
		function := state.Lookup(name)
		omitted, _, _ := function.Bind(data.NewMap("name", "/x"))
		for _, param := range function.Spec().Params {
			if param.Required || param.Extra || param.Name == "name" {
				continue
			}
			if null, _, _ := function.Bind(data.NewMap("name", "/x", param.Name, nil)); !reflect.DeepEqual(null, omitted) {
				t.Errorf("%s: a null %s is not the same as none", name, param.Name)
			}
		}
	}
}
