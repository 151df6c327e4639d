// Package vault declares the functions that read Vault or OpenBao. The controller answers them.
package vault

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

// ReadSecret returns a secret of Vault or OpenBao, or one of its values.
type ReadSecret struct {
	Path     string              `arg:"path,required"` // The path, starting with the mount.
	Key      data.Value          `arg:"key"`           // The one value to return.
	Metadata bool                `arg:"metadata"`      // Without a key, return data and metadata, if the engine keeps versions.
	Default  arg.Opt[data.Value] `arg:"default"`       // What to return if the secret or the key does not exist. Any other failure stays one.
}

// ListSecrets returns the names below a path of Vault or OpenBao, under keys.
type ListSecrets struct {
	Path     string              `arg:"path,required"` // The path, starting with the mount.
	Default  arg.Opt[data.Value] `arg:"default"`       // What to return if there are none.
	KeysOnly bool                `arg:"keys_only"`     // Return the list alone.
}

func init() {
	const traits = module.ReadsStore | module.HostMayCall | module.UserData | module.Offline | module.NoPillar
	module.Declare("vault.read_secret", ReadSecret{}, nil, traits)
	module.Declare("vault.list_secrets", ListSecrets{}, nil, traits)
}
