package cmd

import (
	"context"
	"crypto/rand"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/shell"
)

// Salt resets these, and leaves LANG and LC_ALL alone.
var localeVariables = []string{
	"LC_CTYPE=C", "LC_NUMERIC=C", "LC_TIME=C", "LC_COLLATE=C", "LC_MONETARY=C", "LC_MESSAGES=C", "LC_PAPER=C",
	"LC_NAME=C", "LC_ADDRESS=C", "LC_TELEPHONE=C", "LC_MEASUREMENT=C", "LC_IDENTIFICATION=C", "LANGUAGE=C",
}

// environment returns what to lay over the inherited variables. Later ones win.
func (o options) environment(ctx context.Context, user string) []string {
	var env []string
	if o.ResetSystemLocale {
		env = slices.Clone(localeVariables)
	}
	if user != "" {
		env = append(env, loginEnvironment(ctx, user, o.shell())...)
	}
	return shell.PrependPath(append(env, o.Env...), o.PrependPath)
}

// loginEnvironment returns the variables that PAM and the user's profile set, or
// none if the user cannot log in. It is asked each time, since a state may have edited the profile.
func loginEnvironment(ctx context.Context, user, loginShell string) []string {
	if os.Geteuid() != 0 || strings.HasPrefix(user, "-") {
		return nil
	}
	argv := []string{"su", "-s", loginShell}
	if runtime.GOOS != "linux" {
		argv = argv[:1]
	}
	// A profile may print anything, before or after.
	marker := rand.Text()
	argv = append(argv, "-", user, "-c", "printf "+marker+"; env -0 || cat /proc/self/environ; printf "+marker)
	result, _ := shell.Command{Argv: argv, Dir: "/", Timeout: 10 * time.Second}.Run(shell.WithUser(ctx, ""))
	parts := strings.Split(result.Stdout, marker)
	if len(parts) < 3 {
		return nil
	}
	return slices.DeleteFunc(strings.Split(parts[1], "\x00"), func(pair string) bool {
		name, _, ok := strings.Cut(pair, "=")
		return !ok || slices.Contains([]string{"PWD", "OLDPWD", "SHLVL", "_"}, name)
	})
}

// homeOf returns a user's home, or ours for "", and / if that is no folder.
func homeOf(user string) (string, error) {
	home := os.Getenv("HOME")
	if user != "" {
		entry, err := account.LookupUser(user)
		if err != nil {
			return "", err
		}
		home = entry.Home
	} else if home == "" {
		entry, _ := account.LookupUID(os.Geteuid())
		home = entry.Home
	}
	if info, err := os.Stat(home + "/."); home == "" || err != nil || !info.IsDir() {
		return "/", nil //nolint:nilerr // a system user need not have a home
	}
	return home, nil
}
