package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/controller/keydeploy"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/inventory"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/sshrun"
)

// unreachableError is a failure to connect or log in.
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

func (r *Run) dial(ctx context.Context, host *inventory.Host) (*sshrun.Conn, error) {
	defer r.timed(host, "connect")()
	publicKey, err := r.keyToDeploy(host)
	if err != nil {
		return nil, fmt.Errorf("--key-deploy: %w", err)
	}
	conn, err := r.dialer.Dial(ctx, r.reach.SSH(host))
	if err != nil {
		return nil, unreachableError{err}
	}
	if publicKey != "" {
		err = keydeploy.Authorize(ctx, conn, publicKey)
	}
	if err == nil && host == r.adhoc && r.settings.UpdateRoster {
		_, err = memo.Get(r.site.Shared, rosterUpdate{}, func() (bool, error) { return true, r.addToRoster(host) })
	}
	if err != nil {
		_ = conn.Close() // the fault is the other one
		return nil, err
	}
	return conn, nil
}

type (
	deployedKey  string
	rosterUpdate struct{}
)

// keyToDeploy returns the authorized_keys line for --key-deploy, making the key if there is none.
func (r *Run) keyToDeploy(host *inventory.Host) (string, error) {
	if !r.settings.KeyDeploy {
		return "", nil
	}
	path := hostfs.Expand(host.KeyFile)
	if path == "" {
		path = inventory.DefaultKeyFile(r.site.Config.Opts.Text("pki_dir"))
	}
	return memo.Get(r.site.Shared, deployedKey(path), func() (string, error) { return keydeploy.EnsureKey(path, host.KeyPassphrase) })
}

// addToRoster appends a host to the flat roster. Its password is not saved.
func (r *Run) addToRoster(host *inventory.Host) error {
	opts := r.site.Config.Opts
	if opts.Text("roster") != "flat" {
		return errors.New("--update-roster works only with the flat roster")
	}
	path := hostfs.Expand(opts.Text("roster_file"))
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	fields := struct {
		Address string `data:"host"`
		Port    int    `data:"port,omitempty"`
		User    string `data:"user,omitempty"`
		Sudo    bool   `data:"sudo,omitempty"`
	}{host.Address, host.Port, host.User, host.Sudo}
	entry, err := yamlio.Dump(data.NewMap(host.ID, fields), yamlio.Style{})
	if err != nil {
		return err
	}
	if len(before) > 0 && before[len(before)-1] != '\n' {
		entry = "\n" + entry
	}
	return atomicfile.Write(path, strings.NewReader(string(before)+entry), atomicfile.Options{})
}
