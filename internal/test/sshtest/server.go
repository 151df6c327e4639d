// Package sshtest is a small SSH server on loopback, for tests and the demo.
// It runs commands as the current user, in a home folder of the caller's choice.
package sshtest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
)

// Options describes a server. Any user name may log in.
type Options struct {
	Home     string   // the folder that commands start in, and their HOME
	Env      []string // KEY=value, laid over PATH, HOME, TMPDIR, USER and LOGNAME
	Address  string   // to listen on; the default is a free port of 127.0.0.1
	Keys     []ssh.PublicKey
	Password string
	HostKeys []ssh.Signer // the default is a new Ed25519 key

	// Ways to be awkward:
	NoSFTP       bool
	NoForwarding bool
	Noise        string // printed ahead of every session's output, as by a login script
	Silent       bool   // accept connections and say nothing
	Busy         int    // hang up on this many connections first, as sshd does past MaxStartups
	// Exec replaces the shell. It returns the exit status.
	Exec func(line string, stdin io.Reader, stdout, stderr io.Writer) int
	// Configure may change how logins are checked.
	Configure func(*ssh.ServerConfig)
}

// Server is a running server.
type Server struct {
	Host    string
	Port    int
	HostKey ssh.PublicKey
	// Connections and Logins count what has been accepted.
	Connections, Logins atomic.Int64

	options  Options
	config   *ssh.ServerConfig
	listener net.Listener
	stalled  atomic.Bool
	running  sync.WaitGroup

	mu       sync.Mutex
	conns    []net.Conn
	closed   bool
	commands []string
}

// Start starts a server.
func Start(options Options) (*Server, error) {
	if len(options.HostKeys) == 0 {
		options.HostKeys = []ssh.Signer{NewKey()}
	}
	if options.Address == "" {
		options.Address = "127.0.0.1:0"
	}
	listener, err := net.Listen("tcp", options.Address)
	if err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	s := &Server{
		Host: address.IP.String(), Port: address.Port, HostKey: options.HostKeys[0].PublicKey(),
		options: options, config: serverConfig(options), listener: listener,
	}
	s.running.Go(s.accept)
	return s, nil
}

func serverConfig(options Options) *ssh.ServerConfig {
	refused := errors.New("refused")
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if slices.ContainsFunc(options.Keys, func(k ssh.PublicKey) bool { return bytes.Equal(k.Marshal(), key.Marshal()) }) {
			return nil, nil
		}
		return nil, refused
	}}
	if options.Password != "" {
		config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			if string(password) == options.Password {
				return nil, nil
			}
			return nil, refused
		}
	}
	for _, key := range options.HostKeys {
		config.AddHostKey(key)
	}
	if options.Configure != nil {
		options.Configure(config)
	}
	return config
}

// KnownHostsLine returns the server's line for a known_hosts file, with its newline.
func (s *Server) KnownHostsLine() string {
	return fmt.Sprintf("[%s]:%d %s", s.Host, s.Port, ssh.MarshalAuthorizedKey(s.HostKey))
}

// Commands returns the lines that clients have run.
func (s *Server) Commands() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands)
}

// Stall makes the server send nothing more, as over a dead network.
func (s *Server) Stall() { s.stalled.Store(true) }

// Cut closes the current connections. The server goes on listening.
func (s *Server) Cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		_ = conn.Close()
	}
	s.conns = nil
}

// Close stops the server and waits for its commands, which it ends if they do not.
func (s *Server) Close() error {
	err := s.listener.Close()
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.Cut()
	s.running.Wait()
	return err
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		s.mu.Lock()
		s.conns = append(s.conns, conn)
		if s.closed {
			_ = conn.Close()
		}
		s.mu.Unlock()
		s.running.Go(func() { s.serve(conn) })
	}
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	switch number := s.Connections.Add(1); {
	case number <= int64(s.options.Busy):
		fmt.Fprint(conn, "Exceeded MaxStartups\r\n")
		return
	case s.options.Silent:
		_, _ = io.Copy(io.Discard, conn)
		return
	}
	// Counted before the client hears of it, so that a test can look as soon as it has dialled.
	config := *s.config
	config.AuthLogCallback = func(meta ssh.ConnMetadata, method string, err error) {
		if err == nil {
			s.Logins.Add(1)
		}
		if s.config.AuthLogCallback != nil {
			s.config.AuthLogCallback(meta, method, err)
		}
	}
	client, channels, requests, err := ssh.NewServerConn(stallable{conn, &s.stalled}, &config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for request := range channels {
		switch kind := request.ChannelType(); {
		case kind == "session":
			s.running.Go(func() { s.session(client.User(), request) })
		case kind == "direct-tcpip" && !s.options.NoForwarding:
			s.running.Go(func() { forward(request) })
		default:
			_ = request.Reject(ssh.Prohibited, "not offered")
		}
	}
}

type stallable struct {
	net.Conn
	stalled *atomic.Bool
}

func (c stallable) Write(p []byte) (int, error) {
	if c.stalled.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

// Key is a new Ed25519 key.
type Key struct {
	ssh.Signer
	Private ed25519.PrivateKey
}

// NewKey makes a key.
func NewKey() Key {
	// Neither call can fail for Ed25519 with the system's randomness.
	_, private, _ := ed25519.GenerateKey(nil)
	signer, _ := ssh.NewSignerFromKey(private)
	return Key{signer, private}
}

// Save writes the private key to a file, unencrypted.
func (k Key) Save(path string) error {
	block, err := ssh.MarshalPrivateKey(k.Private, "")
	if err != nil {
		return err
	}
	return os.WriteFile(path, pem.EncodeToMemory(block), 0o600)
}
