package sshconfig

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"unicode"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Tokens holds what %h and its like stand for.
type Tokens map[byte]string

// Tokens returns the values for this host.
func (s *Settings) Tokens() Tokens {
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	t := Tokens{
		'd': hostfs.Expand("~"), 'i': strconv.Itoa(os.Getuid()), 'u': LocalUser(), 'l': local, 'L': short,
		'n': s.alias, 'h': s.HostName(), 'p': s.Text("port", "22"), 'r': s.User(),
		'k': s.HostKeyAlias(s.alias), 'j': s.Text("proxyjump", ""),
	}
	t['C'] = fmt.Sprintf("%x", sha1.Sum([]byte(local+t['h']+t['p']+t['r']+t['j'])))
	return t
}

// Expand replaces the tokens in text.
func (t Tokens) Expand(text string) (string, error) { return t.expand(text, false) }

// ExpandCommand is Expand for a shell line. It refuses a host or user name that the shell would act on.
func (t Tokens) ExpandCommand(text string) (string, error) { return t.expand(text, true) }

func (t Tokens) expand(text string, forShell bool) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "%")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if after == "" {
			return "", errors.New("ends in a lone %")
		}
		value, known := t[after[0]]
		switch {
		case after[0] == '%':
			value = "%"
		case !known:
			return "", fmt.Errorf("cannot use the token %%%c", after[0])
		case forShell && strings.IndexByte("hnrkj", after[0]) >= 0 && !plainWord(value):
			return "", fmt.Errorf("would pass %q to a shell as %%%c", value, after[0])
		}
		out.WriteString(value)
		text = after[1:]
	}
}

func plainWord(text string) bool {
	return !strings.HasPrefix(text, "-") && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-:@%+/=,", r)
	})
}

// ExpandPath replaces a leading ~, the tokens, and ${VARIABLE}.
func (t Tokens) ExpandPath(path string) (string, error) {
	path, err := t.expandWithVariables(path)
	return hostfs.Expand(path), err
}

func (t Tokens) expandWithVariables(text string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		expanded, err := t.Expand(before)
		if err != nil {
			return "", err
		}
		out.WriteString(expanded)
		if !found {
			return out.String(), nil
		}
		name, rest, closed := strings.Cut(after, "}")
		value, set := os.LookupEnv(name)
		if !closed || !set {
			return "", fmt.Errorf("names the environment variable %q, which is not set", name)
		}
		out.WriteString(value)
		text = rest
	}
}

// LocalUser returns the name of the user who runs this program.
func LocalUser() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return os.Getenv("USER")
}
