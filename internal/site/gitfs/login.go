package gitfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/builtin/git"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site/gitcmd"
)

// Login is a remote's credentials. git gets them by its environment alone.
type Login struct {
	User       string `arg:"user"`
	Password   string `arg:"password"`
	Insecure   bool   `arg:"insecure_auth"`
	Key        string `arg:"privkey"`
	Passphrase string `arg:"passphrase"`
}

var (
	webLogin = regexp.MustCompile(`(?i)\b(https?://)[^/]*@`)
	// A password in any other address, or one with a slash in it.
	strayLogin = regexp.MustCompile(`(?i)\b([a-z+]+://)[^/:@\[]*:(?:[^/]*|\d*[^\d/].*)@`)
)

// splitLogin returns an address without credentials, and those of given and of the address that apply to it.
func splitLogin(address string, given Login) (bare string, login Login, err error) {
	scheme, _, isURL := strings.Cut(strings.ToLower(address), "://")
	bare = webLogin.ReplaceAllString(address, "$1")
	switch {
	case address == "" || address[0] == '-':
		return "", login, errors.New("this is not the address of a git repository")
	case strayLogin.MatchString(bare):
		return "", login, errors.New("only an http or https address can hold a password, and a / in it is written %2F")
	case scheme == "http" || scheme == "https":
		login, err = webLoginOf(address, given)
		return scheme + bare[len(scheme):], login, err
	case isURL && !strings.Contains(scheme, "ssh"), localPath(address) != "":
		return bare, login, nil
	}
	if given.Key != "" {
		if given.Key, err = filepath.Abs(hostfs.Expand(given.Key)); err != nil {
			return "", login, err
		}
	}
	return bare, Login{Key: given.Key, Passphrase: given.Passphrase}, nil
}

func webLoginOf(address string, given Login) (login Login, err error) {
	switch parsed, err := url.Parse(address); {
	case err != nil:
		return login, errors.New("the address is not valid; in a password, write signs such as # and % as %23 and %25")
	case parsed.User != nil:
		login.User = parsed.User.Username()
		login.Password, _ = parsed.User.Password()
		if login.User == given.User {
			login.Password = cmp.Or(login.Password, given.Password)
		}
	case (given.User == "") != (given.Password == ""):
		return login, errors.New("user and password must both be set")
	case given.User != "" && parsed.Scheme == "http" && !given.Insecure:
		return login, errors.New("http would send the password in the clear: use https, or set insecure_auth: True")
	default:
		login.User, login.Password = given.User, given.Password
	}
	if strings.ContainsAny(login.User+login.Password, "\r\n\x00") {
		return Login{}, errors.New("the user or password has a line break in it")
	}
	return login, nil
}

// localPath returns the folder that an address names on this machine, or "".
func localPath(address string) string {
	if path, ok := strings.CutPrefix(address, "file://"); ok {
		return path
	}
	if before, _, ok := strings.Cut(address, ":"); ok && !strings.Contains(before, "/") {
		return ""
	}
	return address
}

// secrets returns what must be hidden. Some sites take a token in place of the user.
func (l Login) secrets() []string {
	const shortestToken = 20
	all := []string{l.Password, l.Passphrase}
	if len(l.User) >= shortestToken && !strings.Contains(l.User, "@") {
		all = append(all, l.User)
	}
	return slices.DeleteFunc(all, func(text string) bool { return text == "" })
}

// askPass answers ssh when it asks for a key's passphrase, and not when it asks whether to trust a host.
const askPass = `#!/bin/sh
case $1 in "Enter passphrase for "*) printf '%s\n' "$XSSH_GIT_PASSPHRASE" ;; *) exit 1 ;; esac
`

// environment returns the variables that give git the login for an address.
func (l Login) environment(ctx context.Context, address string, repo gitcmd.Repo, cache gitcmd.Cache) (env []string, err error) {
	if l.User != "" || l.Password != "" {
		return git.LoginEnvironment(address, l.User, l.Password), nil
	}
	var options []string
	if l.Key != "" {
		if _, err := os.Stat(l.Key); err != nil {
			return nil, fmt.Errorf("privkey: %w", err)
		}
		options = append(options, "-i", shlex.Quote(l.Key), "-o", "IdentitiesOnly=yes")
	}
	if l.Passphrase != "" {
		dir, err := cache.Folder("askpass", func(dir string) error { return os.WriteFile(filepath.Join(dir, "askpass"), []byte(askPass), 0o700) })
		if err != nil {
			return nil, err
		}
		// Without this a server could word a question of its own as ssh does.
		options = append(options, "-o", "PreferredAuthentications=publickey")
		env = []string{"SSH_ASKPASS=" + filepath.Join(dir, "askpass"), "SSH_ASKPASS_REQUIRE=force", "XSSH_GIT_PASSPHRASE=" + l.Passphrase}
	}
	if options == nil {
		return nil, nil
	}
	configured, _ := repo.Output(ctx, "config", "core.sshCommand") // it fails if there is none
	ssh := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), configured, shlex.Quote(cmp.Or(os.Getenv("GIT_SSH"), "ssh")))
	return append(env, "GIT_SSH_COMMAND="+ssh+" "+strings.Join(options, " ")), nil
}

// WithoutLogins returns options from which all of git's credentials are gone, so that no template, pillar or host can learn one.
// It returns opts itself if they name no remote.
func WithoutLogins(opts *data.Map) *data.Map {
	clean := opts
	replace := func(key string, value data.Value) {
		if clean == opts {
			clean = opts.Copy()
		}
		clean.Set(key, value)
	}
	for _, key := range []string{"gitfs_password", "gitfs_passphrase", "git_pillar_password", "git_pillar_passphrase"} {
		if opts.Has(key) {
			replace(key, "")
		}
	}
	if remotes := opts.Get("gitfs_remotes"); remotes != nil {
		replace("gitfs_remotes", withoutLogins(remotes))
	}
	entries, _ := data.Items(opts.Get("ext_pillar"))
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if sources, _ := entry.(*data.Map); sources.Has("git") {
			sources = sources.Copy()
			sources.Set("git", withoutLogins(sources.Get("git")))
			entries[i] = sources
			replace("ext_pillar", data.NewList(entries...))
		}
	}
	return clean
}

func withoutLogins(value data.Value) data.Value {
	return nested.Rewrite(value, func(value data.Value) data.Value {
		switch value := value.(type) {
		case string:
			return strayLogin.ReplaceAllString(webLogin.ReplaceAllString(value, "$1"), "$1")
		case *data.Map:
			clean := value.Copy()
			for _, key := range []string{"password", "passphrase"} {
				if clean.Has(key) {
					clean.Set(key, "")
				}
			}
			return clean
		}
		return value
	})
}
