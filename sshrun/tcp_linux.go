package sshrun

import (
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// quickAck returns what to call after each read. During the login sshd holds
// a small packet back until its last one is acknowledged, which Linux would
// delay by 40 ms; and the option that prevents it does not stay set.
func quickAck(conn net.Conn) func() {
	return onSocket(conn, func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
}

// networkDelay returns the shortest round trip that the kernel has seen on a socket, or 0 if it cannot tell.
func networkDelay(conn net.Conn) (delay time.Duration) {
	ask := onSocket(conn, func(fd uintptr) {
		if info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			delay = time.Duration(info.Min_rtt) * time.Microsecond
		}
	})
	ask()
	return delay
}

// onSocket returns a function that calls use with the descriptor of a TCP socket, and does nothing for another connection.
func onSocket(conn net.Conn, use func(fd uintptr)) func() {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return func() {}
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return func() {}
	}
	return func() { _ = raw.Control(use) }
}
