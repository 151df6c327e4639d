package sshrun

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// ErrNoSFTP means that the host has no working SFTP server: it refuses the
// subsystem, lacks the program, or has a login script that prints over it.
var ErrNoSFTP = errors.New("the host has no working SFTP server")

const sftpGreetingLimit = 20 * time.Second

// Upload writes a program to the host by SFTP, with mode 0700, and removes it if that fails.
// The path must not exist yet; a relative one starts from the home folder.
// The error matches [ErrNoSFTP] if the host has no server for it.
func (c *Conn) Upload(ctx context.Context, path string, content []byte) error {
	p, err := c.start(ctx, func(session *ssh.Session) error {
		if err := session.RequestSubsystem("sftp"); err != nil {
			return c.lostOr(ErrNoSFTP)
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer p.Close()
	go func() { _, _ = io.Copy(io.Discard, p.Stderr) }()

	greeting, cancel := context.WithTimeout(ctx, sftpGreetingLimit)
	defer cancel()
	client, err := await(greeting, func() (*sftp.Client, error) {
		return sftp.NewClientPipe(p.Stdout, p.Stdin, sftp.UseConcurrentWrites(true))
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return c.lostOr(ErrNoSFTP)
	}
	_, err = await(ctx, func() (struct{}, error) {
		if err := writeNew(client, path, content); err != nil {
			return struct{}{}, c.lostOr(errors.New(oneLine(err.Error())))
		}
		return struct{}{}, nil
	})
	if err != nil {
		return fmt.Errorf("cannot upload %s: %w", path, err)
	}
	return nil
}

func writeNew(client *sftp.Client, path string, content []byte) error {
	file, err := client.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	began := time.Now()
	if err = file.Chmod(0o700); err == nil {
		// sshd copies its whole buffer each time that it grows, so no more is sent ahead than the link needs.
		ahead := 8 + 2*int(time.Since(began).Milliseconds())
		_, err = file.ReadFromWithConcurrency(bytes.NewReader(content), min(ahead, 64))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = client.Remove(path) // concurrent writes may have left holes in it
	}
	return err
}
