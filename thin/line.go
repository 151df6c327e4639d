package thin

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	scriptName = "xssh-bootstrap"
	scriptSays = scriptName + "-says "
	sudoPrompt = "xssh-needs-the-sudo-password:"
	// Dropbear hangs up on a longer command.
	longestLine = 8000
)

// The script's passes.
const (
	lookOnly    = "look"
	installOnly = "install"
	lookFirst   = "look install"
)

//go:embed bootstrap.sh
var bootstrapSource string

var bootstrap = sync.OnceValue(func() string { return oneLine(bootstrapSource) })

// oneLine joins a script's lines, since csh cannot quote a newline.
func oneLine(script string) string {
	var joined strings.Builder
	separator := ""
	for line := range strings.Lines(script) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		if line = strings.TrimSpace(line); line == ";;" {
			separator = " "
		}
		joined.WriteString(separator + line)
		last := words[len(words)-1]
		separator = "; "
		if slices.Contains([]string{"{", "&&", ";;", "do", "then", "else", "in"}, last) || len(words) == 1 && strings.HasSuffix(last, ")") {
			separator = " "
		}
	}
	return joined.String()
}

// Single quotes mean the same in sh, csh and fish but for three characters, which go outside them.
var inSingleQuotes = strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `!`, `'\!'`)

// commandLine returns a line that runs the words as they are, in any login shell.
func commandLine(words ...string) (string, error) {
	line := []byte("exec")
	for _, word := range words {
		if strings.ContainsAny(word, "\n\r\x00") {
			return "", fmt.Errorf("%q holds a line break or a null character, which no login shell is sure to pass on", word)
		}
		line = fmt.Appendf(line, " '%s'", inSingleQuotes.Replace(word))
	}
	if len(line) > longestLine {
		return "", fmt.Errorf("the settings make a command of %d bytes, and some servers take only %d", len(line), longestLine)
	}
	return string(line), nil
}

func startLine(o Options, passes, sealOffer string) (string, error) {
	id, err := runnerID()
	if err != nil {
		return "", err
	}
	if _, err := strconv.ParseUint(o.Umask, 8, 9); o.Umask != "" && err != nil {
		return "", fmt.Errorf("cmd_umask must be octal, such as 022, not %q", o.Umask)
	}
	var suffix, dir, wipe string
	if o.Dir != "" {
		dir = path.Clean(o.Dir)
	}
	if o.Wipe || o.RandomDir {
		// A folder of its own, so that wiping it cannot disturb another run's upload.
		suffix, wipe = "-"+strings.ToLower(rand.Text()[:10]), "1"
		if dir != "" {
			wipe = "2"
		}
	}
	words := append(sudoWords(o), "/bin/sh", "-c", bootstrap(), scriptName, "runner-"+id, passes, suffix, dir)
	for _, flag := range [][2]string{{"umask", o.Umask}, {"path", o.Path}, {"grains", o.GrainsFile}, {"lock", o.LockDir}, {"wipe", wipe}, {"seal", sealOffer}} {
		if flag[1] != "" {
			words = append(words, "-"+flag[0]+"="+flag[1])
		}
	}
	return commandLine(words...)
}

func sudoWords(o Options) []string {
	if !o.Sudo {
		return nil
	}
	words := []string{"sudo", "-H", "-n"}
	if o.SudoPassword != "" {
		words = []string{"sudo", "-H", "-S", "-p", sudoPrompt}
	}
	if o.SudoUser != "" {
		words = append(words, "-u", o.SudoUser)
	}
	return append(words, "--")
}
