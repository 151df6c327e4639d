//go:build !linux

package runner

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/runner/wire"
)

// currentBoot has no id here: the time of the boot moves when the clock is set.
func currentBoot() wire.Boot {
	booted, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return wire.Boot{}
	}
	return wire.Boot{Age: time.Since(time.Unix(booted.Unix()))}
}
