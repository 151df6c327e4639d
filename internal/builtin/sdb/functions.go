// Package sdb declares sdb.get. The controller answers it.
package sdb

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
)

// Scheme starts the address of a value in a store.
const Scheme = "sdb://"

// IsURI reports whether a value is such an address.
func IsURI(v data.Value) bool {
	text, _ := v.(string)
	return strings.HasPrefix(text, Scheme)
}

// Get returns the value at sdb://PROFILE/KEY, or None if the store has none. The drivers are env, yaml and vault.
type Get struct {
	URI    data.Value `arg:"uri,required"` // The address. Any other value is returned as it is.
	Strict bool       `arg:"strict"`       // Fail for a value that is no such address.
}

func init() {
	module.Declare("sdb.get", Get{}, nil, module.ReadsStore, module.HostMayCall, module.UserData, module.Offline)
}
