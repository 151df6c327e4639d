package sshrun

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/test/sshtest"
)

// bench is a controller with a home folder, a key and a dialer of its own.
type bench struct {
	*testing.T
	*Dialer
	home string
	key  sshtest.Key

	warnedMu sync.Mutex
	warnings []string
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t, home: t.TempDir(), key: sshtest.NewKey()}
	t.Setenv("HOME", b.home)
	t.Setenv("SSH_AUTH_SOCK", "")
	t.Setenv("XDG_CACHE_HOME", "")
	b.Dialer = &Dialer{ConfigFile: b.write(".ssh/config", ""), Warn: func(message string) {
		b.warnedMu.Lock()
		defer b.warnedMu.Unlock()
		b.warnings = append(b.warnings, message)
	}}
	t.Cleanup(func() { b.must(b.Close()) })
	b.must(b.key.Save(filepath.Join(b.home, "key")))
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// write appends to a file under the home folder, and returns its path.
func (b *bench) write(name, text string) string {
	b.Helper()
	path := filepath.Join(b.home, name)
	old, _ := os.ReadFile(path)
	b.must(os.MkdirAll(filepath.Dir(path), 0o700))
	b.must(os.WriteFile(path, append(old, text...), 0o600))
	return path
}

func (b *bench) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(b.home, name))
	return string(content)
}

// stranger starts a server that takes the bench's key, unless the options name others.
func (b *bench) stranger(options sshtest.Options) (*sshtest.Server, Host) {
	b.Helper()
	options.Home = b.home
	if options.Keys == nil {
		options.Keys = []ssh.PublicKey{b.key.PublicKey()}
	}
	server, err := sshtest.Start(options)
	b.must(err)
	b.Cleanup(func() { b.must(server.Close()) })
	return server, Host{Address: server.Host, Port: server.Port, KeyFile: "~/key"}
}

// serve is stranger for a server that is in known_hosts.
func (b *bench) serve(options sshtest.Options) (*sshtest.Server, Host) {
	b.Helper()
	server, host := b.stranger(options)
	b.write(".ssh/known_hosts", server.KnownHostsLine())
	return server, host
}

func (b *bench) dial(host Host) *Conn {
	b.Helper()
	conn, err := b.Dial(b.Context(), host)
	b.must(err)
	b.Cleanup(func() { b.must(conn.Close()) })
	return conn
}

func (b *bench) reaches(host Host) {
	b.Helper()
	b.must(b.dial(host).Close())
}

// fails dials, and wants an error that has the text.
func (b *bench) fails(host Host, text string) failure {
	b.Helper()
	_, err := b.Dial(b.Context(), host)
	if err == nil || !strings.Contains(err.Error(), text) {
		b.Fatalf("got the error %v, want %q", err, text)
	}
	return failure{err}
}

type failure struct{ err error }

func (f failure) is(target error) bool { return errors.Is(f.err, target) }

type outcome struct {
	Stdout, Stderr string
	Status         int
}

func (b *bench) run(conn *Conn, line, stdin string, terminal bool) outcome {
	b.Helper()
	p, err := conn.Start(b.Context(), line, terminal)
	b.must(err)
	defer p.Close()
	go func() {
		defer p.Stdin.Close()
		fmt.Fprint(p.Stdin, stdin)
	}()
	stdout, _ := io.ReadAll(p.Stdout)
	stderr, _ := io.ReadAll(p.Stderr)
	status, err := p.Wait()
	b.must(err)
	return outcome{string(stdout), string(stderr), status}
}

func (b *bench) equal(want, got any) {
	b.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		b.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRun(t *testing.T) {
	b := newBench(t)
	_, host := b.serve(sshtest.Options{})
	conn := b.dial(host)
	b.equal(outcome{"root\nin", "oops\n", 3}, b.run(conn, "echo $USER; cat; echo oops >&2; exit 3", "in", false))
	b.equal(outcome{Status: 137}, b.run(conn, "kill -9 $$", "", false))
}

func TestUpload(t *testing.T) {
	b := newBench(t)
	_, host := b.serve(sshtest.Options{})
	conn, path := b.dial(host), filepath.Join(b.home, "runner")
	content := bytes.Repeat([]byte("0123456789\n"), 100_000)
	b.must(conn.Upload(t.Context(), path, content))
	info, err := os.Stat(path)
	b.must(err)
	b.equal(os.FileMode(0o700), info.Mode())
	if err := conn.Upload(t.Context(), path, nil); err == nil || errors.Is(err, ErrNoSFTP) {
		t.Errorf("over an existing file: got %v", err)
	}
	b.equal(true, b.read("runner") == string(content))

	synced, err := conn.UploadSynced(t.Context(), path+"2", content)
	if b.must(err); synced || b.read("runner2") != string(content) {
		t.Errorf("a server that cannot sync took %d bytes, and synced is %v", len(b.read("runner2")), synced)
	}
}

func TestUploadWithoutSFTP(t *testing.T) {
	for name, options := range map[string]sshtest.Options{"refused": {NoSFTP: true}, "noisy": {Noise: "Welcome!\n"}} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			_, host := b.serve(options)
			conn := b.dial(host)
			if err := conn.Upload(t.Context(), "runner", []byte("x")); !errors.Is(err, ErrNoSFTP) {
				t.Errorf("got %v", err)
			}
			b.equal(0, b.run(conn, "true", "", false).Status)
		})
	}
}

func TestLostConnectionIsNoExitStatus(t *testing.T) {
	for want, fault := range map[string]func(*sshtest.Server){"was lost": (*sshtest.Server).Cut, "has not answered": (*sshtest.Server).Stall} {
		t.Run(want, func(t *testing.T) {
			b := newBench(t)
			server, host := b.serve(sshtest.Options{})
			host.Options = []string{"ServerAliveInterval=100ms"}
			p, err := b.dial(host).Start(t.Context(), "cat", false)
			b.must(err)
			fault(server)
			if _, err := p.Wait(); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestStartEndsWithItsContext(t *testing.T) {
	b := newBench(t)
	server, host := b.serve(sshtest.Options{})
	conn := b.dial(host)
	server.Stall()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := conn.Start(ctx, "true", false); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
