package sshtest

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// orphanLimit is how long a command outlives its session. Under sshd it would do so for ever.
const orphanLimit = 5 * time.Second

// session has no real terminal: asking for one only merges stderr into stdout.
func (s *Server) session(user string, request ssh.NewChannel) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	open, closed := context.WithCancel(context.Background())
	defer closed()
	stderr := io.Writer(channel.Stderr())
	for request := range requests {
		var payload struct{ Text string }
		_ = ssh.Unmarshal(request.Payload, &payload) // other requests have other shapes
		var run func() int
		switch errorStream := stderr; {
		case request.Type == "pty-req":
			stderr = channel
		case request.Type == "exec":
			run = func() int { return s.exec(open, user, payload.Text, channel, errorStream) }
		case request.Type == "subsystem" && payload.Text == "sftp" && !s.options.NoSFTP:
			run = func() int { return s.sftp(channel) }
		}
		_ = request.Reply(run != nil || request.Type == "pty-req", nil)
		if run != nil {
			s.running.Go(func() {
				defer channel.Close()
				fmt.Fprint(channel, s.options.Noise)
				status := run()
				_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status)}))
			})
		}
	}
}

func (s *Server) exec(open context.Context, user, line string, channel ssh.Channel, stderr io.Writer) int {
	s.mu.Lock()
	s.commands = append(s.commands, line)
	s.mu.Unlock()
	if s.options.Exec != nil {
		return s.options.Exec(line, channel, channel, stderr)
	}
	command := exec.Command("/bin/sh", "-c", line)
	command.Dir, command.Stdout, command.Stderr = s.options.Home, channel, stderr
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.options.Home, "USER=" + user, "LOGNAME=" + user,
		// Hosts that share this machine must not share a runner or a run lock.
		"TMPDIR=" + s.options.Home, "XSSH_LOCK_DIR=" + s.options.Home, "XSSH_STATE_DIR=" + s.options.Home}, s.options.Env...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.WaitDelay = orphanLimit
	stdin, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		fmt.Fprintln(stderr, err)
		return 127
	}
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, channel)
	}()
	exited := make(chan struct{})
	defer close(exited)
	go func() {
		<-open.Done()
		select {
		case <-exited:
		case <-time.After(orphanLimit):
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		}
	}()
	_ = command.Wait() // the status says it all
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return command.ProcessState.ExitCode()
}

func (s *Server) sftp(channel ssh.Channel) int {
	server, err := sftp.NewServer(channel, sftp.WithServerWorkingDirectory(s.options.Home))
	if err != nil || server.Serve() != nil {
		return 1
	}
	return 0
}

// forward reaches loopback only.
func forward(request ssh.NewChannel) {
	var target struct {
		Host       string
		Port       uint32
		OriginHost string
		OriginPort uint32
	}
	if ssh.Unmarshal(request.ExtraData(), &target) != nil || target.Host != "localhost" && !net.ParseIP(target.Host).IsLoopback() {
		_ = request.Reject(ssh.Prohibited, "only loopback is forwarded")
		return
	}
	conn, err := net.Dial("tcp", net.JoinHostPort(target.Host, strconv.Itoa(int(target.Port))))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer conn.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	go ssh.DiscardRequests(requests)
	go func() {
		defer conn.Close()
		_, _ = io.Copy(conn, channel)
	}()
	_, _ = io.Copy(channel, conn)
}
