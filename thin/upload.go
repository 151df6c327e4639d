package thin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/sshrun"
)

const (
	uploadLimit = 30 * time.Minute
	// Dropbear's window is 24 KiB a channel, and OpenSSH allows ten sessions.
	uploadChannels = 8
)

// upload answers the script's request for a runner: "SYSTEM MACHINE PACKING PATH".
func (a *attempt) upload(ctx context.Context, request string) error {
	fields := strings.SplitN(request, " ", 4)
	if len(fields) < 4 {
		return fmt.Errorf("cannot tell the host's platform from %.200q: %s", request, a.printed.take())
	}
	platform, err := platformOf(fields[0], fields[1])
	if err != nil {
		return err
	}
	runner, err := programFor(ctx, platform, a.options)
	if err != nil {
		return err
	}
	a.options.Log.Debug("uploading the runner", "platform", platform)
	_, err = within(ctx, uploadLimit, "uploading the runner", func() (struct{}, error) {
		const tripsToOpen = 2
		a.far = a.far && a.conn.IsFar(ctx, a.options.far/tripsToOpen) // it may only have been busy
		return struct{}{}, a.deliver(ctx, runner, fields[3], fields[2] == "gzip")
	})
	return err
}

// deliver tries SFTP, then channels of its own, then the script's stdin. The first two
// write as the login user, so they cannot reach the private folder of a run with sudo.
func (a *attempt) deliver(ctx context.Context, runner *program, path string, canUnpack bool) error {
	content, unpack := runner.plain, "cat"
	compress := func() (err error) {
		if canUnpack {
			unpack = "gzip -dc"
			content, err = runner.packed()
		}
		return err
	}
	order := func(how string) error {
		_, err := fmt.Fprintln(a.process.Stdin, how, len(content), len(runner.plain), runner.sum, unpack)
		return err
	}

	if !a.options.Sudo && !a.skipSFTP {
		var how string
		var err error
		if a.far && canUnpack {
			if err := compress(); err != nil {
				return err
			}
			how, err = "parts", a.conn.Upload(ctx, path+".0", content)
		} else {
			how, err = a.uploadPlain(ctx, path, content)
		}
		if err == nil {
			return order(how)
		}
		// The other ways also get past an SFTP server that is broken or jailed, and tell better why a disk is full.
		a.skipSFTP = true
		if !errors.Is(err, sshrun.ErrNoSFTP) {
			a.options.Log.Debug("SFTP failed: " + err.Error())
		}
	}
	if err := compress(); err != nil {
		return err
	}
	if !a.options.Sudo && a.far && a.uploadParts(ctx, path, content) == nil {
		return order("parts")
	}
	if err := errors.Join(ctx.Err(), a.conn.Err()); err != nil {
		return err
	}
	if err := order("stdin"); err != nil {
		return err
	}
	if _, err := a.process.Stdin.Write(content); err != nil {
		return fmt.Errorf("the upload of the runner was cut short: %s", a.exitReason())
	}
	return nil
}

// uploadPlain returns how the script is to go on. A runner that SFTP has put on the disk needs only its name.
func (a *attempt) uploadPlain(ctx context.Context, path string, content []byte) (how string, err error) {
	defer takeTurn(ctx, plainUploads, longestTurn)()
	synced, err := a.conn.UploadSynced(ctx, path, content)
	if synced {
		return "synced", nil
	}
	return "there", err
}

func (a *attempt) uploadParts(ctx context.Context, path string, content []byte) error {
	var group errgroup.Group
	for i, part := range slices.Collect(slices.Chunk(content, len(content)/uploadChannels+1)) {
		group.Go(func() error { return feed(ctx, a.conn, part, `cat >"$1"`, fmt.Sprintf("%s.%d", path, i)) })
	}
	return group.Wait()
}
