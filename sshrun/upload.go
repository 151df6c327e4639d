package sshrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// ErrNoSFTP means that the host has no working SFTP server: it refuses the
// subsystem, lacks the program, or has a login script that prints over it.
var ErrNoSFTP = errors.New("the host has no working SFTP server")

const (
	sftpGreetingLimit = 20 * time.Second
	// Every server must take the smaller write.
	smallWrite, largeWrite = 32 << 10, 128 << 10
)

// uploads counts those under way in this process.
var uploads atomic.Int64

// Upload writes a program to the host by SFTP, with mode 0700, and removes it if that fails.
// The path must not exist yet; a relative one starts from the home folder.
// The error matches [ErrNoSFTP] if the host has no server for it.
func (c *Conn) Upload(ctx context.Context, path string, content []byte) error {
	return c.withSFTP(ctx, path, func(client *sftp.Client) error { return writeNew(client, path, content, false) })
}

// UploadSynced is [Conn.Upload] that also waits until the file is on the host's disk. It reports whether the server could do that.
func (c *Conn) UploadSynced(ctx context.Context, path string, content []byte) (synced bool, err error) {
	var canSync atomic.Bool
	err = c.withSFTP(ctx, path, func(client *sftp.Client) error {
		version, _ := client.HasExtension("fsync@openssh.com")
		canSync.Store(version == "1")
		return writeNew(client, path, content, canSync.Load())
	})
	return err == nil && canSync.Load(), err
}

func (c *Conn) withSFTP(ctx context.Context, path string, upload func(*sftp.Client) error) error {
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
		return sftp.NewClientPipe(p.Stdout, p.Stdin, sftp.MaxPacketUnchecked(largeWrite))
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return c.lostOr(ErrNoSFTP)
	}
	_, err = await(ctx, func() (struct{}, error) {
		if err := upload(client); err != nil {
			return struct{}{}, c.lostOr(errors.New(oneLine(err.Error())))
		}
		return struct{}{}, nil
	})
	if err != nil {
		return fmt.Errorf("cannot upload %s: %w", path, err)
	}
	return nil
}

func writeNew(client *sftp.Client, path string, content []byte, sync bool) error {
	file, err := client.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	began := time.Now()
	if err = file.Chmod(0o700); err == nil {
		err = writeAhead(file, content, writeSize(client), time.Since(began))
	}
	if err == nil && sync {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = client.Remove(path) // concurrent writes may have left holes in it
	}
	return err
}

// writeSize knows OpenSSH, which takes up to 256 KiB, by an extension of its own.
func writeSize(client *sftp.Client) int {
	if _, ok := client.HasExtension("limits@openssh.com"); ok {
		return largeWrite
	}
	return smallWrite
}

// writeAhead writes content in pieces, and starts each before the last is confirmed.
func writeAhead(file io.WriterAt, content []byte, size int, roundTrip time.Duration) (err error) {
	crowd := uploads.Add(1) // the most so far, since the round trip was timed among them
	defer uploads.Add(-1)
	confirmed, pending := make(chan error), 0
	awaitAllBut := func(count int) {
		for ; pending > count; pending-- {
			err = cmp.Or(err, <-confirmed)
		}
	}
	for offset := 0; offset < len(content) && err == nil; offset += size {
		pending++
		go func() {
			_, err := file.WriteAt(content[offset:min(offset+size, len(content))], int64(offset))
			confirmed <- err
		}()
		crowd = max(crowd, uploads.Load())
		awaitAllBut(window(roundTrip, crowd)/size - 1)
	}
	awaitAllBut(0)
	return err
}

// window returns how many bytes an upload may have on their way. sshd copies its whole buffer each time that it grows,
// so this is no more than the link needs. Uploads share the controller's link, and lengthen each other's round trips.
func window(roundTrip time.Duration, uploads int64) int {
	const least, most, perMillisecond, shared = 256 << 10, 2 << 20, 64 << 10, 8 << 20
	return int(max(least, min(least+perMillisecond*roundTrip.Milliseconds(), most, shared/uploads)))
}
