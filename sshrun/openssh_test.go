package sshrun

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/xssh/xssh/internal/ssh/sshconfig"
	"github.com/xssh/xssh/internal/test/sshtest"
)

// openSSH is a bench with the programs of a newer OpenSSH than Debian's, such as conda-forge's 10.5.
// As root, its sshd needs the user sshd and /var/empty.
type openSSH struct {
	*bench
	bin       string
	authority sshtest.Key
}

func newOpenSSH(t *testing.T) openSSH {
	bin := os.Getenv("XSSH_TEST_OPENSSH")
	if bin == "" {
		t.Skip("set XSSH_TEST_OPENSSH to the directory that holds a recent ssh and sshd")
	}
	b := openSSH{newBench(t), bin, sshtest.NewKey()}
	hostKey := sshtest.NewKey()
	b.must(hostKey.Save(b.home + "/host"))
	b.publish("host-cert.pub", b.certify(hostKey.PublicKey(), b.authority, ssh.HostCert, "*.lab.test"))
	b.publish("authority.pub", b.authority.PublicKey())
	b.write(".ssh/known_hosts", "@cert-authority * "+b.read("authority.pub"))
	return b
}

func (b openSSH) publish(name string, key ssh.PublicKey) string {
	return b.write(name, string(ssh.MarshalAuthorizedKey(key)))
}

// sshd starts a server, whose certificate names *.lab.test.
func (b openSSH) sshd(options ...string) Host {
	port := b.freePort()
	address := "127.0.0.1:" + strconv.Itoa(port)
	config := fmt.Sprintf("ListenAddress %s\nHostKey %[2]s/host\nHostCertificate %[2]s/host-cert.pub\nTrustedUserCAKeys %[2]s/authority.pub\n"+
		"AuthorizedKeysFile %[2]s/authorized\nPidFile none\nStrictModes no\n", address, b.home)
	server := exec.Command(filepath.Join(b.bin, "sshd"), append([]string{"-De", "-f", b.write(address, config)}, options...)...)
	server.Stderr = b.Output()
	b.must(server.Start())
	b.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	for range 500 {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	b.Setenv("LOGIN", sshconfig.LocalUser())
	return Host{Address: "127.0.0.1", Port: port, Options: []string{
		"HostKeyAlias=Web.Lab.Test", "User=${LOGIN}", "ServerAliveInterval=1d", "UserKnownHostsFile=" + b.home + "/.ssh/known_hosts",
	}}
}

func TestReachesWhatOpenSSHReaches(t *testing.T) {
	b := newOpenSSH(t)
	certificate := b.certify(b.key.PublicKey(), b.authority, ssh.UserCert, sshconfig.LocalUser())
	// As ssh-add does, which loads both the key and its certificate.
	b.must(b.startAgent(keysThen(b.key, 2)...).Add(agent.AddedKey{PrivateKey: b.key.Private, Certificate: certificate}))
	path := b.publish("k-cert.pub", certificate)
	server := b.sshd()
	for i, option := range []string{"IdentityFile=" + b.home + "/k", "IdentityFile=" + path} {
		host := server
		host.Options = append([]string{option, "IdentitiesOnly=yes", "IdentityFile=" + b.home + "/absent"}, host.Options...)
		args := []string{"-F", b.write(fmt.Sprint("config", i), strings.Join(host.Options, "\n")), "-o", "BatchMode=yes", "-p", strconv.Itoa(host.Port)}
		if said, err := exec.Command(filepath.Join(b.bin, "ssh"), append(args, host.Address, "true")...).CombinedOutput(); err != nil {
			t.Errorf("ssh with %s: %v: %s", option, err, said)
		}
		b.reaches(host)
	}
}

func TestRunsInARowEarnNoPenalty(t *testing.T) {
	b := newOpenSSH(t)
	b.startAgent(keysThen(b.key, 7)...)
	b.publish("authorized", b.key.PublicKey())
	host := b.sshd()
	host.Timeout = 5 * time.Second // a penalty lasts 15 seconds or more
	for range 8 {
		b.Dialer = &Dialer{ConfigFile: "none"}
		b.reaches(host)
		b.must(b.Close())
	}
}

func TestHostWithOnlyNTRU(t *testing.T) {
	b := newOpenSSH(t)
	b.fails(b.sshd("-o", "KexAlgorithms=sntrup761x25519-sha512"), "to KexAlgorithms in the host's sshd_config")
}
