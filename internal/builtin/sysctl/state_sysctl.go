package sysctl

import (
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("sysctl.present", Present{}) }

// Present sets a kernel parameter now, and keeps it across reboots.
type Present struct{ setting }
