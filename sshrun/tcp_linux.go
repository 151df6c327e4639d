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

// networkDelay returns the shortest round trip that the kernel has seen on a socket, or 0 if it cannot tell.
func networkDelay(conn net.Conn) (delay time.Duration) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return 0
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
				delay = time.Duration(info.Min_rtt) * time.Microsecond
			}
		})
	}
	return delay
}
