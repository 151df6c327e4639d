// Package sysctl holds the state that sets a Linux kernel parameter.
//
// Tested on a folder that stands for /proc/sys, and on a real kernel with values that it already had.
package sysctl

import (
	"github.com/xssh/xssh/internal/modules/sysctl"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("sysctl.present", Present{}) }

// Present sets a kernel parameter now, and keeps it across reboots.
type Present struct{ sysctl.Setting }
