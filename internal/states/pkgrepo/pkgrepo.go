// Package pkgrepo holds the states that add and remove package repositories.
//
// Tested on the real apt, and for the other managers only on their documented files.
// PPAs, Copr and key servers were not reached.
package pkgrepo

import (
	"github.com/xssh/xssh/internal/modules/pkgrepo"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("pkgrepo.managed", Managed{pkgrepo.NewDefinition()})
	state.Register("pkgrepo.absent", Absent{})
}

// Managed keeps a package repository configured, for apt, dnf or zypper.
type Managed struct{ pkgrepo.Definition }

// Absent removes a package repository.
type Absent struct{ pkgrepo.Removal }
