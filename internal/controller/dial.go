package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/controller/keydeploy"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/thin"
)

// unreachableError is a failure to connect or log in.
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

// dial returns a connection to the host: one that another job has made, or else a new one. It goes back to the pool.
func (r *jobRun) dial(ctx context.Context, host *roster.Host) (*sshrun.Conn, error) {
	conn, _, err := r.idle.get(ctx, host, r.logIn)
	return conn, err
}

// attach returns a connection with a runner on it: one that an earlier job has left, if that still answers.
// If only the runner could not be started, the connection comes with the error.
func (r *jobRun) attach(ctx context.Context, host *roster.Host, options thin.Options) (*sshrun.Conn, *thin.Session, error) {
	for retried := false; ; retried = true {
		conn, reused, err := r.idle.get(ctx, host, r.logIn)
		if err != nil {
			return nil, nil, err
		}
		started := r.timed(host, "start the runner")
		session := r.idle.takeRunner(conn)
		if session == nil {
			session, err = thin.Start(ctx, conn, options)
		} else if err = thin.Renew(ctx, session); err != nil {
			session = nil
		}
		if started(); err == nil || !reused || retried || ctx.Err() != nil {
			return conn, session, err
		}
		r.idle.drop(conn) // it was lost unnoticed, or has no room for another session
	}
}

func (r *jobRun) logIn(ctx context.Context, host *roster.Host) (*sshrun.Conn, error) {
	defer r.timed(host, "connect")()
	login, err := roster.Login(ctx, host)
	if err != nil {
		return nil, err
	}
	publicKey, err := r.keyToDeploy(login)
	if err != nil {
		return nil, fmt.Errorf("--key-deploy: %w", err)
	}
	login.Timeout += r.job.LoginGrace
	conn, err := r.dialer.Dial(ctx, login)
	if err != nil {
		return nil, unreachableError{err}
	}
	if publicKey != "" {
		err = keydeploy.Authorize(ctx, conn, publicKey)
	}
	if err == nil && r.settings.UpdateRoster && r.byID[host.ID] != host {
		_, err = memo.Get(&r.once, rosterUpdate(host.ID), func() (bool, error) { return true, r.addToRoster(host) })
	}
	if err != nil {
		_ = conn.Close() // the other error is the one to report
		return nil, err
	}
	return conn, nil
}

type (
	deployedKey  string
	rosterUpdate string
)

// keyToDeploy returns the authorized_keys line for --key-deploy, making the key if there is none.
func (r *jobRun) keyToDeploy(login sshrun.Host) (string, error) {
	if !r.settings.KeyDeploy {
		return "", nil
	}
	path := hostfs.Expand(login.KeyFile)
	if path == "" {
		path = r.site.Config.DefaultKeyFile()
	}
	return memo.Get(&r.once, deployedKey(path), func() (string, error) { return keydeploy.EnsureKey(path, login.KeyPassphrase) })
}

// addToRoster appends a host to the flat roster. Its password is not saved.
func (r *jobRun) addToRoster(host *roster.Host) error {
	opts := r.site.Config.Opts
	if opts.Text("roster") != "flat" {
		return errors.New("--update-roster works only with the flat roster")
	}
	path := hostfs.Expand(opts.Text("roster_file"))
	before, err := textenc.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	described, _ := host.Describe() // its groups do not matter here
	fields := new(data.Map)
	for _, name := range []string{"host", "port", "user", "sudo"} {
		if described.Has(name) {
			fields.Set(name, described.Get(name))
		}
	}
	entry, err := yamlio.Dump(data.NewMap(host.ID, fields), yamlio.Style{})
	if err != nil {
		return err
	}
	if len(before) > 0 && before[len(before)-1] != '\n' {
		entry = "\n" + entry
	}
	return atomicfile.Write(path, strings.NewReader(before+entry), atomicfile.Options{})
}
