//go:build !linux

package gitcmd

import "syscall"

// endWithParent cannot be had here, so the git of a killed controller runs to its end.
func endWithParent(*syscall.SysProcAttr) {}
