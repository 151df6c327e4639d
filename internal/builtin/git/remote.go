package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

// access is the arguments that open a remote repository.
type access struct {
	Identity  []string `arg:"identity,keyword"`   // SSH private keys without a passphrase, as paths or salt:// URLs.
	HTTPSUser string   `arg:"https_user,keyword"` // The user for an https URL.
	HTTPSPass string   `arg:"https_pass,keyword"` // The password for it, which is not stored on the host.
}

// Check refuses an address, or a way to it, that cannot be used safely.
func (a access) Check(address string) error {
	errs := []error{shell.CheckOperands("the repository's address", address)}
	if address == "" {
		errs = append(errs, errors.New("the repository's address is empty"))
	}
	if (a.HTTPSUser != "" || a.HTTPSPass != "") && !strings.HasPrefix(address, "https://") {
		errs = append(errs, errors.New("https_user and https_pass need an https:// address"))
	}
	if _, err := url.Parse(address); err != nil && isWeb(address) {
		errs = append(errs, errors.New("the repository's address is not a valid URL: escape any special characters in its password"))
	}
	if strings.ContainsAny(a.HTTPSUser+a.HTTPSPass, "\r\n") {
		errs = append(errs, errors.New("https_user and https_pass must each be one line"))
	}
	for _, key := range a.Identity {
		if !strings.HasPrefix(key, "salt://") && !strings.HasPrefix(key, "~") && !filepath.IsAbs(key) {
			errs = append(errs, fmt.Errorf("the identity %q must be an absolute path or a salt:// URL", key))
		}
	}
	return errors.Join(errs...)
}

// remote is a repository elsewhere.
type remote struct {
	URL string // without credentials

	login    login
	identity []string
	env      *module.Env
}

// Open returns the repository at an address, and takes any credentials out of that.
func (a access) Open(env *module.Env, address string) remote {
	bare, l := cutLogin(address)
	l.user, l.password = cmp.Or(a.HTTPSUser, l.user), cmp.Or(a.HTTPSPass, l.password)
	return remote{URL: bare, login: l, identity: a.Identity, env: env}
}

// Is reports whether a stored address leads here. Salt stores credentials in it, which may stay while they are right.
func (m remote) Is(stored string) bool {
	bare, l := cutLogin(stored)
	return stored == m.URL || bare == m.URL && l == m.login
}

// Run runs a git command that talks to the remote.
func (m remote) Run(ctx context.Context, repo Repo, args ...string) (string, error) {
	var options, env []string
	if m.login.password != "" {
		options = []string{"-c", noHelpers}
	}
	if m.login.given() {
		setting, variables := m.login.offer(m.login.site, 0)
		options, env = append(options, "-c", setting), variables
	}
	if len(m.identity) > 0 {
		ssh := "ssh -o BatchMode=yes -o StrictHostKeyChecking=accept-new"
		for _, key := range m.identity {
			path := hostfs.Expand(key)
			if strings.HasPrefix(key, "salt://") {
				var err error
				if path, err = m.fetchKey(ctx, key, repo.User); path != "" {
					defer os.Remove(path)
				}
				if err != nil {
					return "", err
				}
			} else if _, err := os.Stat(path); err != nil {
				return "", fmt.Errorf("cannot find the SSH key that identity names: %w", err)
			}
			ssh += " -i " + shlex.Quote(path)
		}
		env = append(env, "GIT_SSH_COMMAND="+ssh)
	}
	command := repo.command(append(options, args...))
	command.Env = append(command.Env, env...)
	return command.Output(ctx)
}

// fetchKey puts a key in a file that only its user can read.
func (m remote) fetchKey(ctx context.Context, key, user string) (path string, err error) {
	served, err := fetch.Get(ctx, m.env, key)
	if err != nil {
		return "", err
	}
	text, err := served.Text(ctx)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "xssh-identity-")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if user != "" && err == nil {
		var owner account.User
		if owner, err = account.LookupUser(user); err == nil {
			err = file.Chown(owner.UID, -1)
		}
	}
	return file.Name(), errors.Join(err, file.Close())
}

// Refs asks the remote for its references.
func (m remote) Refs(ctx context.Context, runner Runner) (Refs, error) {
	printed, err := m.Run(ctx, runner.In("/"), "ls-remote", "--", m.URL)
	return parseRefs(printed), err
}
