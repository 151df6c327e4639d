//go:build !linux

package sshrun

import (
	"net"
	"time"
)

func quickAck(net.Conn) func() { return func() {} }

func networkDelay(net.Conn) time.Duration { return 0 }
