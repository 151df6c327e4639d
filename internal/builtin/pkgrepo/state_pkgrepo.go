package pkgrepo

import (
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("pkgrepo.managed", Managed{newDefinition()}, state.Undoable)
	state.Register("pkgrepo.absent", Absent{}, state.Undoable)
}

// Managed keeps a package repository configured, for apt, dnf or zypper.
type Managed struct{ definition }

// Absent removes a package repository.
type Absent struct{ removal }
