package decrypt

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// gpg-agent runs out of locked memory when many ask it at once.
var gpgTurns = make(chan struct{}, 4)

func openGPG(ctx context.Context, env *module.Env, keydir, ciphertext string) (string, error) {
	// gpg would make the folder, and then only say that it has no key.
	if _, err := os.Stat(keydir); err != nil {
		return "", err
	}
	runner, err := external.CommandsOf(env.Opts)
	if err != nil {
		return "", err
	}
	gpgTurns <- struct{}{}
	defer func() { <-gpgTurns }()
	result, err := shell.Command{
		Argv:  []string{"gpg", "--homedir", keydir, "--batch", "--no-tty", "--quiet", "--status-fd", "2", "--decrypt"},
		Stdin: strings.NewReader(ciphertext), Timeout: runner.Timeout,
	}.Run(ctx)
	if err != nil {
		return "", err
	}
	if result.Truncated {
		return "", errors.New("the plain text is too large")
	}
	var complaints []string
	status := map[string]bool{}
	for line := range strings.Lines(result.Stderr) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "[GNUPG:]" {
			status[words[1]] = true
		} else {
			complaints = append(complaints, strings.TrimSpace(line))
		}
	}
	// The exit status is also not 0 for a sound message whose signer is unknown.
	if result.Code == 0 || result.Code > 0 && status["DECRYPTION_OKAY"] && !status["DECRYPTION_FAILED"] && !status["BADSIG"] {
		return result.Stdout, nil
	}
	return "", &shell.ExitError{Program: "gpg", Result: shell.Result{Code: result.Code, Stderr: strings.Join(complaints, "; ")}}
}
