package module

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// AsksForDryRun reports whether a keyword is test=True, or a try at it such as Test=True or dry_run=True.
func AsksForDryRun(name string, value data.Value) bool {
	if name == "test" {
		return value != nil && value != false
	}
	plain := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
	return value == true && (diag.Slip(name, []string{"test"}) != "" || slices.Contains([]string{"dryrun", "noop", "testmode", "checkmode"}, plain))
}

// RefuseDryRun returns an error if the keywords ask for a dry run that the function would carry out for real.
func (f *Function) RefuseDryRun(keywords *data.Map) error {
	if f.Reach != ChangesHost {
		return nil
	}
	for key, value := range keywords.All() {
		switch name := data.Str(key); {
		case !AsksForDryRun(name, value) || f.Spec().Knows(name):
		case f.Spec().Takes("test"):
			return diag.Misspelt("argument", name, "test")
		default:
			return NoDryRun(name)
		}
	}
	return nil
}

// NoDryRun returns the error for asking, by a keyword, for a dry run that a function does not have.
func NoDryRun(keyword string) error {
	return fmt.Errorf("it has no dry run, and would make its changes in spite of %s=; test=True is for states, as in state.single", keyword)
}
