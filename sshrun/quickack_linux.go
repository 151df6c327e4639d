package sshrun

import (
	"net"
	"syscall"
)

// quickAck returns what to call after each read. During the login sshd holds
// a small packet back until its last one is acknowledged, which Linux would
// delay by 40 ms; and the option that prevents it does not stay set.
func quickAck(conn net.Conn) func() {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return func() {}
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return func() {}
	}
	set := func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) }
	return func() { _ = raw.Control(set) }
}
