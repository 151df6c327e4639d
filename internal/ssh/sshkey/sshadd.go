package sshkey

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// openWithSSHAdd opens a key whose encryption x/crypto lacks. OpenSSH's ssh-add hands
// it to an agent in this process, so neither the open key nor the passphrase reaches a disk or argv.
func openWithSSHAdd(encrypted []byte, passphrase string) (ssh.Signer, error) {
	program, err := exec.LookPath("ssh-add")
	if err != nil {
		return nil, errors.New("its kind of encryption takes the program ssh-add, which is not installed: install it, or encrypt the key anew with ssh-keygen -p -Z aes256-ctr")
	}
	// Not in TMPDIR, which may be too long for a socket's name.
	dir, err := os.MkdirTemp("/tmp", "xssh-key-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	// Given the original, ssh-add would also judge its mode and load the certificate beside it.
	file, socket := filepath.Join(dir, "key"), filepath.Join(dir, "agent")
	if err := os.WriteFile(file, encrypted, 0o600); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	keyring := agent.NewKeyring()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_ = agent.ServeAgent(keyring, conn) // it ends with an error when ssh-add hangs up
		}
	}()
	command := exec.Command(program, file)
	// With no terminal and no display, it reads the passphrase from stdin.
	command.Env, command.SysProcAttr = []string{"SSH_AUTH_SOCK=" + socket}, &syscall.SysProcAttr{Setsid: true}
	command.Stdin = strings.NewReader(passphrase + "\n")
	said, err := command.CombinedOutput()
	if command.ProcessState == nil {
		return nil, err
	}
	if signers, _ := keyring.Signers(); len(signers) > 0 {
		return signers[0], nil
	}
	if strings.Contains(string(said), "Bad passphrase") {
		return nil, errors.New("the passphrase is wrong")
	}
	return nil, fmt.Errorf("ssh-add did not load it (%v): %s", command.ProcessState, strings.Join(strings.Fields(string(said)), " "))
}
