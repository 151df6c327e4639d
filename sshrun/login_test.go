package sshrun

import (
	"crypto/rand"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/xssh/xssh/internal/test/sshtest"
)

var noKeys = []ssh.PublicKey{}

func (b *bench) startAgent(keys ...sshtest.Key) agent.Agent {
	keyring := agent.NewKeyring()
	for _, key := range keys {
		b.must(keyring.Add(agent.AddedKey{PrivateKey: key.Private}))
	}
	dir, err := os.MkdirTemp("", "agent") // a test's own folder may be too long for a socket
	b.must(err)
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	b.must(err)
	b.Cleanup(func() { b.must(errors.Join(listener.Close(), os.RemoveAll(dir))) })
	b.Setenv("SSH_AUTH_SOCK", listener.Addr().String())
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() { _ = agent.ServeAgent(keyring, conn) }()
		}
	}()
	return keyring
}

func (b *bench) certify(key ssh.PublicKey, authority ssh.Signer, kind uint32, principal string) *ssh.Certificate {
	certificate := &ssh.Certificate{Key: key, CertType: kind, ValidPrincipals: []string{principal}, ValidBefore: ssh.CertTimeInfinity}
	b.must(certificate.SignCert(rand.Reader, authority))
	return certificate
}

func keysThen(last sshtest.Key, others int) []sshtest.Key {
	var keys []sshtest.Key
	for range others {
		keys = append(keys, sshtest.NewKey())
	}
	return append(keys, last)
}

func TestRefusedLoginIsNotRetried(t *testing.T) {
	b := newBench(t)
	server, host := b.serve(sshtest.Options{Keys: noKeys, Password: "right"})
	host.Password, host.Options = "wrong", []string{"IdentityFile=~/missing"}
	err := b.fails(host, "tried the key "+b.home+"/key; a key, but open "+b.home+"/missing: no such file or directory; the password")
	b.equal(true, err.is(ErrLogin))
	b.equal(int64(1), server.Connections.Load())
	host.Password = "right"
	b.reaches(host)
}

func TestDefaultKey(t *testing.T) {
	b := newBench(t)
	_, host := b.serve(sshtest.Options{})
	host.KeyFile = ""
	b.must(b.key.Save(filepath.Join(b.home, ".ssh/id_ed25519")))
	b.reaches(host)
}

func TestKeysPastMaxAuthTries(t *testing.T) {
	b := newBench(t)
	b.startAgent(keysThen(b.key, 14)...)
	server, host := b.serve(sshtest.Options{})
	_, keyless := b.serve(sshtest.Options{Keys: noKeys, Password: "secret"})
	host.KeyFile = ""
	b.reaches(host)
	b.equal(true, server.Connections.Load() > 1)

	host.IdentitiesOnly = true
	b.fails(host, "there is no key or password to try")

	b.fails(keyless, "the agent's keys (15)")
	keyless.Password = "secret"
	b.reaches(keyless)
}

func TestEncryptedKey(t *testing.T) {
	b := newBench(t)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(b.key.Private, "", []byte("open"))
	b.must(err)
	_, host := b.serve(sshtest.Options{})
	host.KeyFile, host.IdentitiesOnly = b.write("locked", string(pem.EncodeToMemory(block))), true
	b.fails(host, "is encrypted: set priv_passwd")
	host.KeyPassphrase = "shut"
	b.fails(host, "priv_passwd does not open")
	host.KeyPassphrase = "open"
	b.reaches(host)

	b.startAgent(keysThen(b.key, 2)...)
	host.KeyPassphrase = ""
	b.reaches(host)
	host.KeyFile = b.write("only.pub", string(ssh.MarshalAuthorizedKey(b.key.PublicKey())))
	b.reaches(host)
}

func TestUserCertificate(t *testing.T) {
	b := newBench(t)
	certificate := b.certify(b.key.PublicKey(), sshtest.NewKey(), ssh.UserCert, "root")
	_, host := b.serve(sshtest.Options{Keys: []ssh.PublicKey{certificate}})
	host.Options = []string{"CertificateFile=" + b.write("elsewhere", string(ssh.MarshalAuthorizedKey(certificate)))}
	b.reaches(host)

	b.write("key-cert.pub", b.read("elsewhere"))
	b.Dialer, host.Options = &Dialer{ConfigFile: "none"}, nil
	b.reaches(host)
}

func TestKeyThenDialogue(t *testing.T) {
	for want, questions := range map[string][]string{"": {"Password: "}, `no answer to "Code: "`: {"Password: ", "Code: "}} {
		b := newBench(t)
		dialogue := func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", questions, make([]bool, len(questions)))
			if err != nil || strings.Join(answers, " ") != "secret" {
				return nil, errors.New("refused")
			}
			return nil, nil
		}
		_, host := b.serve(sshtest.Options{Configure: func(config *ssh.ServerConfig) {
			config.PublicKeyCallback = func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) {
				return nil, &ssh.PartialSuccessError{Next: ssh.ServerAuthCallbacks{KeyboardInteractiveCallback: dialogue}}
			}
		}})
		if host.Password = "secret"; want == "" {
			b.reaches(host)
		} else {
			b.fails(host, want)
		}
	}
}

func TestWhatAHostTookIsOfferedFirstNextTime(t *testing.T) {
	b := newBench(t)
	keys := keysThen(b.key, 19)
	b.startAgent(keys...)
	for _, options := range []sshtest.Options{{}, {Keys: noKeys, Password: "secret"}} {
		server, host := b.serve(options)
		host.KeyFile, host.Password = "", options.Password
		for _, redials := range []bool{true, false} {
			server.Connections.Store(0)
			b.Dialer = &Dialer{ConfigFile: "none"}
			b.reaches(host)
			b.must(b.Close())
			b.equal(redials, server.Connections.Load() > 1)
		}
	}
}

func TestCertificateWhoseKeyIsInTheAgent(t *testing.T) {
	b := newBench(t)
	b.startAgent(keysThen(b.key, 2)...)
	certificate := b.certify(b.key.PublicKey(), sshtest.NewKey(), ssh.UserCert, "root")
	path := b.write("k-cert.pub", string(ssh.MarshalAuthorizedKey(certificate)))
	_, host := b.serve(sshtest.Options{Keys: []ssh.PublicKey{certificate}})
	host.KeyFile, host.IdentitiesOnly = "", true
	for _, option := range []string{"IdentityFile=~/k", "IdentityFile=" + path} {
		host.Options = []string{option}
		b.reaches(host)
	}

	// Some tools give the agent only the certificate.
	b.must(b.startAgent().Add(agent.AddedKey{PrivateKey: b.key.Private, Certificate: certificate}))
	host.Options = []string{"IdentityFile=~/k"}
	b.reaches(host)
}
