package sshrun

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/sshtest"
	"github.com/xssh/xssh/internal/testenv"
)

// openSSH serves a loopback port with a real sshd for each connection, as inetd would.
func (b *bench) openSSH(config string) Host {
	testenv.NeedRoot(b)
	sshd := testenv.NeedProgram(b, "/usr/sbin/sshd")
	b.must(os.MkdirAll("/run/sshd", 0o755))
	hostKey := sshtest.NewKey()
	b.must(hostKey.Save(filepath.Join(b.home, "host_key")))
	b.write("authorized", string(ssh.MarshalAuthorizedKey(b.key.PublicKey())))
	path := b.write("sshd_config", strings.ReplaceAll(config+`
		HostKey HOME/host_key
		AuthorizedKeysFile HOME/authorized
		StrictModes no
		Subsystem sftp internal-sftp
		`, "HOME", b.home))
	port := b.listen(func(conn net.Conn) {
		socket, err := conn.(*net.TCPConn).File()
		if err != nil {
			return
		}
		defer socket.Close()
		command := exec.Command(sshd, "-i", "-f", path, "-E", os.DevNull)
		command.Stdin, command.Stdout = socket, socket
		_ = command.Run() // it exits with 255 whenever a client hangs up
	})
	b.write(".ssh/known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", port, ssh.MarshalAuthorizedKey(hostKey.PublicKey())))
	return Host{Address: "127.0.0.1", Port: port}
}

func TestOpenSSH(t *testing.T) {
	b := newBench(t)
	host := b.openSSH("MaxAuthTries 3\nAcceptEnv COLOUR")
	b.startAgent(keysThen(b.key, 7)...)
	remote, local := b.freePort(), b.listen(func(conn net.Conn) { _, _ = io.Copy(conn, conn) })
	host.RemoteForwards = []string{fmt.Sprintf("%d:127.0.0.1:%d", remote, local)}
	host.Options = []string{"ForwardAgent=yes", "SetEnv=COLOUR=green", "ExitOnForwardFailure=yes"}
	conn := b.dial(host)

	last := func(out outcome) string { return out.Stdout[strings.LastIndex(out.Stdout, "start:")+len("start:"):] }
	b.equal("green 8\n", last(b.run(conn, "echo start:$COLOUR $(ssh-add -l | wc -l)", "", false)))

	var everyByte []byte
	for c := range 256 {
		everyByte = append(everyByte, byte(c))
	}
	b.equal(string(everyByte), last(b.run(conn, "test -t 0 && printf start: && head -c 256", string(everyByte), true)))

	forwarded, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", remote))
	b.must(err)
	defer forwarded.Close()
	fmt.Fprint(forwarded, "echo")
	b.must(forwarded.(*net.TCPConn).CloseWrite())
	echoed, err := io.ReadAll(forwarded)
	b.must(err)
	b.equal("echo", string(echoed))

	b.must(conn.Upload(t.Context(), filepath.Join(b.home, "sent"), []byte("content")))
	b.equal("content", b.read("sent"))
}
