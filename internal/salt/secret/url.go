package secret

import (
	"regexp"
	"strings"
	"sync"
)

const redacted = "<redacted>"

var (
	// A URL runs to white space, or to what cannot stand in one. It may have been partly masked.
	urlPattern   = lazily(`[A-Za-z][A-Za-z0-9+.-]*://(?:<hidden>|<redacted>|[^\s"<>])+`)
	hostPattern  = lazily(`^(?:\[.*\]|[^:]*)(?::[0-9]*\W*)?$`)
	tokenPattern = lazily(`(?i)([?&;#](?:[\w.-]*(?:token|password|passwd|secret|signature|credentials?|api[_-]?key|access[_-]?key)|key|sig|auth|pass|pwd|jwt)=)[^&#']+`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func hideInURLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlPattern().ReplaceAllStringFunc(text, func(url string) string {
		scheme, rest, _ := strings.Cut(url, "://")
		if scheme != "salt" {
			rest = tokenPattern().ReplaceAllString(hideLogin(scheme, rest), "$1"+redacted)
		}
		return scheme + "://" + hideInURLs(rest) // one may hold another, as a proxy's does
	})
}

// hideLogin takes what follows a URL's scheme.
func hideLogin(scheme, rest string) string {
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	at := strings.LastIndex(authority, "@")
	if at < 0 && !hostPattern().MatchString(authority) {
		at = strings.LastIndex(rest, "@") // a slash in the password has cut it short
	}
	// On the web a login without a password is usually a token. Elsewhere it is a name, as in ssh://git@host.
	if at < 0 || !strings.Contains(rest[:at], ":") && !strings.Contains(strings.ToLower(scheme), "http") {
		return rest
	}
	return redacted + rest[at:]
}
