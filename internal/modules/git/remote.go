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

	"github.com/xssh/xssh/internal/account"
	"github.com/xssh/xssh/internal/hostfs"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/shell"
	"github.com/xssh/xssh/internal/source"
)

// Access is the arguments that open a remote repository.
type Access struct {
	Identity  []string `arg:"identity,keyword"`   // SSH private keys without a passphrase, as paths or salt:// URLs.
	HTTPSUser string   `arg:"https_user,keyword"` // The user for an https URL.
	HTTPSPass string   `arg:"https_pass,keyword"` // The password for it, which is not stored on the host.
}

// Check refuses an address, or a way to it, that cannot be used safely.
func (a Access) Check(address string) error {
	faults := []error{shell.CheckOperands("the repository's address", address)}
	if address == "" {
		faults = append(faults, errors.New("the repository's address is empty"))
	}
	if (a.HTTPSUser != "" || a.HTTPSPass != "") && !strings.HasPrefix(address, "https://") {
		faults = append(faults, errors.New("https_user and https_pass need an https:// address"))
	}
	if _, err := url.Parse(address); err != nil && isWeb(address) {
		faults = append(faults, errors.New("the repository's address is not a valid URL: escape any special characters in its password"))
	}
	if strings.ContainsAny(a.HTTPSUser+a.HTTPSPass, "\r\n") {
		faults = append(faults, errors.New("https_user and https_pass must each be one line"))
	}
	for _, key := range a.Identity {
		if !strings.HasPrefix(key, "salt://") && !strings.HasPrefix(key, "~") && !filepath.IsAbs(key) {
			faults = append(faults, fmt.Errorf("the identity %q must be an absolute path or a salt:// URL", key))
		}
	}
	return errors.Join(faults...)
}

func isWeb(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

// Remote is a repository elsewhere.
type Remote struct {
	URL string // without credentials

	access Access
	site   string // the only one that is given the credentials
	env    *module.Env
}

// Open returns the repository at an address, and takes any credentials out of that.
func (a Access) Open(env *module.Env, address string) Remote {
	remote := split(address)
	remote.env = env
	remote.access = Access{a.Identity, cmp.Or(a.HTTPSUser, remote.access.HTTPSUser), cmp.Or(a.HTTPSPass, remote.access.HTTPSPass)}
	return remote
}

func split(address string) Remote {
	parsed, err := url.Parse(address)
	if err != nil || !isWeb(address) {
		return Remote{URL: address}
	}
	remote := Remote{URL: address, site: parsed.Scheme + "://" + parsed.Host}
	if parsed.User != nil {
		remote.access.HTTPSUser = parsed.User.Username()
		remote.access.HTTPSPass, _ = parsed.User.Password()
		parsed.User = nil
		remote.URL = parsed.String()
	}
	return remote
}

// Is reports whether a stored address leads here. Salt stores credentials in it, which may stay while they are right.
func (m Remote) Is(stored string) bool {
	other := split(stored)
	return stored == m.URL || other.URL == m.URL && other.access.HTTPSUser == m.access.HTTPSUser && other.access.HTTPSPass == m.access.HTTPSPass
}

// Run runs a git command that talks to the remote.
func (m Remote) Run(ctx context.Context, repo Repo, args ...string) (string, error) {
	var options, env []string
	if m.access.HTTPSPass != "" {
		// An empty helper drops the user's own, which might store the password.
		options = []string{"-c", "credential.helper="}
	}
	if m.access.HTTPSUser != "" || m.access.HTTPSPass != "" {
		const helper = `!f() { printf 'username=%s\npassword=%s\n' "$XSSH_GIT_USER" "$XSSH_GIT_PASSWORD"; }; f`
		options = append(options, "-c", "credential."+m.site+".helper="+helper)
		env = []string{"XSSH_GIT_USER=" + m.access.HTTPSUser, "XSSH_GIT_PASSWORD=" + m.access.HTTPSPass}
	}
	if len(m.access.Identity) > 0 {
		ssh := "ssh -o BatchMode=yes -o StrictHostKeyChecking=accept-new"
		for _, key := range m.access.Identity {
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
				return "", fmt.Errorf("the identity is missing: %w", err)
			}
			ssh += " -i " + shell.Quote(path)
		}
		env = append(env, "GIT_SSH_COMMAND="+ssh)
	}
	command := repo.command(append(options, args...))
	command.Env = append(command.Env, env...)
	return command.Output(ctx)
}

// fetchKey puts a key in a file that only its user can read.
func (m Remote) fetchKey(ctx context.Context, key, user string) (path string, err error) {
	served, err := source.Get(ctx, m.env, key)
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
func (m Remote) Refs(ctx context.Context, runner Runner) (Refs, error) {
	printed, err := m.Run(ctx, runner.In("/"), "ls-remote", "--", m.URL)
	return parseRefs(printed), err
}
