package sshrun

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/base/tail"
)

// proxyGrace is how long a ProxyCommand has to end by itself.
const proxyGrace = time.Second

// proxyConn is a socket whose other end is a ProxyCommand's stdin and stdout.
type proxyConn struct {
	net.Conn
	command *exec.Cmd
	stderr  tail.Buffer
	exited  chan struct{}
	stop    sync.Once
}

func startProxy(line string) (net.Conn, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, fmt.Errorf("cannot start the ProxyCommand: %w", err)
	}
	defer ours.Close()
	defer theirs.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, fmt.Errorf("cannot start the ProxyCommand: %w", err)
	}
	p := &proxyConn{Conn: conn, command: exec.Command("/bin/sh", "-c", "exec "+line), exited: make(chan struct{})}
	p.command.Stdin, p.command.Stdout, p.command.Stderr = theirs, theirs, &p.stderr
	p.command.WaitDelay = proxyGrace / 10
	// In a session of its own it cannot prompt, and Ctrl-C does not cut a state short.
	p.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := p.command.Start(); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("cannot start the ProxyCommand: %w", err)
	}
	go func() {
		defer close(p.exited)
		_ = p.command.Wait() // failure reads the outcome
	}()
	return p, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "proxy"), os.NewFile(uintptr(fds[1]), "proxy"), nil
}

func (p *proxyConn) Close() error {
	p.stop.Do(func() {
		select {
		case <-p.exited:
		default:
			_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGHUP) // it may have just ended
		}
	})
	return p.Conn.Close()
}

// failure returns the command's own complaint, if it ended with one.
func (p *proxyConn) failure() error {
	select {
	case <-p.exited:
	case <-time.After(proxyGrace):
		return nil
	}
	state, said := p.command.ProcessState, oneLine(p.stderr.Last(lastWords))
	if state.Success() || !state.Exited() && said == "" {
		return nil
	}
	err := fmt.Errorf("the ProxyCommand failed (%v): %s", state, said)
	if strings.Contains(said, "exchange_identification") {
		return &hangUpError{error: err} // an ssh in the command met a busy bastion
	}
	return err
}

// lastWords is how many bytes of a failed command's errors are shown.
const lastWords = 400
