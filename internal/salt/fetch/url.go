package fetch

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

// parseURL is [url.Parse], but takes a login as it is written.
func parseURL(text string) (*url.URL, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	var login *url.Userinfo
	if at := strings.LastIndex(rest[:strings.IndexAny(rest+"/", "/?#")], "@"); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		login, text = url.UserPassword(user, password), scheme+"://"+rest[at+1:]
	}
	parsed, err := url.Parse(text)
	if err != nil {
		// The parser's own error would quote a piece of the password.
		return nil, errors.New("it is not a valid URL: in a password, write / as %2F, ? as %3F and # as %23")
	}
	parsed.User = login
	return parsed, nil
}

// sameServer reports whether a redirect stays on a server, or only goes from its http to its https.
func sameServer(from, to *url.URL) bool {
	origin := func(u *url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(from.Hostname(), to.Hostname()) && (origin(from) == origin(to) || origin(from) == "http:80" && origin(to) == "https:443")
}

// Redact hides the credentials in a URL.
func Redact(text string) string {
	scheme, rest, _ := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if scheme == "http" || scheme == "https" {
		if _, err := parseURL(scheme + "://" + authority); err != nil {
			authority = rest // a slash in the password has cut it short
		}
	}
	if at := strings.LastIndex(authority, "@"); at >= 0 && scheme != "salt" {
		return scheme + "://<redacted>" + rest[at:]
	}
	return text
}

// BaseName returns the last part of a URL's path.
func BaseName(text string) string {
	if parsed, err := parseURL(text); err == nil && parsed.Scheme != "" {
		return path.Base(parsed.Host + parsed.Path)
	}
	return path.Base(text)
}

// CacheNameOf is [File.CacheName] for a URL that need not lead anywhere.
func CacheNameOf(env *module.Env, address string) (string, error) {
	ref, _ := fileserver.ParseURL(address, env.Saltenv)
	return (&File{URL: address, Ref: ref, env: env}).CacheName()
}
