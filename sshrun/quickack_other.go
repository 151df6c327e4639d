//go:build !linux

package sshrun

import "net"

func quickAck(net.Conn) func() { return func() {} }
