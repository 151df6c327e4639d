package git

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// login is the credentials for a site, which git is given by its environment and never in an address.
type login struct{ site, user, password string }

func isWeb(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

// cutLogin takes the credentials out of an http or https address.
func cutLogin(address string) (bare string, l login) {
	parsed, err := url.Parse(address)
	if err != nil || !isWeb(address) {
		return address, l
	}
	l.site = parsed.Scheme + "://" + parsed.Host
	if parsed.User == nil {
		return address, l
	}
	l.user = parsed.User.Username()
	l.password, _ = parsed.User.Password()
	parsed.User = nil
	return parsed.String(), l
}

func (l login) given() bool { return l.user != "" || l.password != "" }

// offer returns the setting that gives the login to the addresses below a scope,
// and the variables that it reads. The number tells several logins apart.
func (l login) offer(scope string, number int) (setting string, env []string) {
	user, password := fmt.Sprint("XSSH_GIT_USER_", number), fmt.Sprint("XSSH_GIT_PASSWORD_", number)
	helper := `!f() { printf 'username=%s\npassword=%s\n' "$` + user + `" "$` + password + `"; }; f`
	return "credential." + scope + ".helper=" + helper, []string{user + "=" + l.user, password + "=" + l.password}
}

// noHelpers drops the user's own credential helpers, which might store a password.
const noHelpers = "credential.helper="

// CutLogins takes the credentials out of the git+https addresses among the arguments
// for pip or npm. It returns the environment that gives them to the git which those run.
func CutLogins(args []string) (bare, env []string) {
	var byRepository, bySite []string
	var anyPassword bool
	for i, text := range args {
		before, rest, _ := strings.Cut(text, "git+")
		scheme, rest, _ := strings.Cut(rest, "://")
		authority, path, _ := strings.Cut(rest, "/")
		if _, l := cutLogin(scheme + "://" + authority); l.given() {
			text = before + "git+" + l.site + "/" + path
			// Two repositories of one site may each have a token of their own.
			exact, variables := l.offer(l.site+"/"+path[:strings.IndexAny(path+" ", "@#?;= ")], i)
			wide, _ := l.offer(l.site, i)
			byRepository, bySite, env = append(byRepository, exact), append(bySite, wide), append(env, variables...)
			anyPassword = anyPassword || l.password != ""
		}
		bare = append(bare, text)
	}
	if env == nil {
		return bare, nil
	}
	settings := slices.Concat(byRepository, bySite)
	if anyPassword {
		settings = slices.Insert(settings, 0, noHelpers)
	}
	return bare, append(env, settingsVariable(settings))
}

// LoginEnvironment returns the variables that give git a user and a password for the site of an http or https address.
// Without a password, the user's own helpers are asked for that of the user first.
func LoginEnvironment(address, user, password string) []string {
	_, l := cutLogin(address)
	l.user, l.password = user, password
	first := noHelpers
	if password == "" {
		first = "credential." + l.site + ".username=" + user
	}
	helper, env := l.offer(l.site, 0)
	return append(env, settingsVariable([]string{first, helper}))
}

// settingsVariable is how git hands -c to its children. GIT_CONFIG_COUNT would need git 2.31.
func settingsVariable(settings []string) string {
	for i, setting := range settings {
		settings[i] = "'" + strings.ReplaceAll(setting, "'", `'\''`) + "'"
	}
	return "GIT_CONFIG_PARAMETERS=" + strings.Join(settings, " ")
}
