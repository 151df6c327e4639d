package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/shell"
)

// git config takes a value only in argv, where every user can read it. So git edits a copy of the file with a
// placeholder for each value, and the values go in on the way back. These scripts run as the user that git
// would, and keep to git's own lock.
const (
	findGlobal = `xdg=${XDG_CONFIG_HOME:-$HOME/.config}/git/config file=$HOME/.gitconfig
[ -r "$file" ] || [ ! -r "$xdg" ] || file=$xdg
printf %s "${GIT_CONFIG_GLOBAL:-$file}"`
	lockAndRead = `set -eC
[ ! -e "$1" ] || umask 077
true >"$1.lock"
[ ! -e "$1" ] || { cp -p "$1" "$1.lock" && cat "$1"; } || { rm -f "$1.lock"; exit 1; }`
	// The size shows that the text arrived whole.
	writeAndUnlock = `cat >"$1.lock" && [ $(wc -c <"$1.lock") -eq "$2" ] && mv -f "$1.lock" "$1" || { rm -f "$1.lock"; exit 1; }`
)

// splitKey returns the parts of a key such as remote.origin.url. The middle one may be empty.
func splitKey(key string) (section, subsection, name string) {
	section, name, _ = strings.Cut(key, ".")
	if last := strings.LastIndexByte(name, '.'); last >= 0 {
		subsection, name = name[:last], name[last+1:]
	}
	return section, subsection, name
}

// holdsLogin reports whether a key may hold credentials itself, as url.https://TOKEN@host/.insteadOf does.
func holdsLogin(key string) bool {
	_, subsection, _ := splitKey(key)
	return strings.Contains(subsection, "@")
}

// Set gives a key exactly these values, in one step.
func (c config) Set(ctx context.Context, key string, values []string) error {
	if strings.ContainsAny(key, "\n\x00") || strings.Contains(strings.Join(values, ""), "\x00") {
		return errors.New("git's configuration cannot hold a null character, nor a line break in a key")
	}
	path, err := c.file(ctx)
	if err != nil {
		return err
	}
	// Once the lock is taken, an interrupt must not leave it behind.
	ctx = context.WithoutCancel(ctx)
	before, err := c.script(ctx, lockAndRead, "", path)
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	after, err := withValues(ctx, before, key, values)
	if err != nil {
		_, unlockErr := c.script(ctx, `rm -f "$1.lock"`, "", path)
		return errors.Join(err, unlockErr)
	}
	_, err = c.script(ctx, writeAndUnlock, after, path, fmt.Sprint(len(after)))
	return err
}

func (c config) script(ctx context.Context, script, stdin string, args ...string) (string, error) {
	argv := append([]string{"/bin/sh", "-c", script, "sh"}, args...)
	return shell.Command{Argv: argv, Dir: "/", User: c.User, Stdin: strings.NewReader(stdin)}.Output(ctx)
}

// file returns the file that git would write.
func (c config) file(ctx context.Context) (path string, err error) {
	repo, _, err := c.scope()
	switch {
	case err != nil:
	case c.Global:
		path, err = c.script(ctx, findGlobal, "")
	default:
		path, err = repo.Run(ctx, "rev-parse", "--git-path", "config")
	}
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		path = repo.Dir + "/" + path // not cleaned, since it may go up from a link
	}
	return atomicfile.Resolve(path)
}

// withValues returns the text of a configuration in which a key has these values.
func withValues(ctx context.Context, text, key string, values []string) (string, error) {
	mark := "xssh" + rand.Text()
	var back []string
	if section, subsection, name := splitKey(key); holdsLogin(key) {
		header := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(subsection) + `"]`
		key, text = section+"."+mark+"."+name, strings.ReplaceAll(text, header, `"`+mark+`"]`)
		back = append(back, `"`+mark+`"]`, header)
	}
	dir, err := os.MkdirTemp("", "xssh-git-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, "config")
	if err := os.WriteFile(draft, []byte(text), 0o600); err != nil {
		return "", err
	}
	action := "--replace-all"
	for i, value := range values {
		placeholder := fmt.Sprintf("%s-%d-", mark, i)
		if _, err := (Repo{Dir: "/"}).Run(shell.WithUser(ctx, ""), "config", "--file", draft, action, "--", key, placeholder); err != nil {
			return "", err
		}
		action, back = "--add", append(back, placeholder, quoteValue(value))
	}
	edited, err := os.ReadFile(draft)
	return strings.NewReplacer(back...).Replace(string(edited)), err
}

// quoteValue writes a value as git does.
func quoteValue(value string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(value)
	if strings.ContainsAny(value, ";#\r") || strings.Trim(value, " ") != value {
		return `"` + escaped + `"`
	}
	return escaped
}
