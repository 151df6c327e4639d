package decrypt

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site/config"
)

// gpg-agent runs out of locked memory when many ask it at once.
var gpgTurns = make(chan struct{}, 4)

func runGPG(ctx context.Context, env *module.Env, keydir, input string, args ...string) (shell.Result, error) {
	// gpg would make the folder, and then only say that it has no key.
	if _, err := os.Stat(keydir); err != nil {
		return shell.Result{}, err
	}
	timeout, err := config.SourceTimeout(env.Opts)
	if err != nil {
		return shell.Result{}, err
	}
	gpgTurns <- struct{}{}
	defer func() { <-gpgTurns }()
	return shell.Command{
		Argv:  append([]string{"gpg", "--homedir", keydir, "--batch", "--no-tty", "--quiet"}, args...),
		Stdin: strings.NewReader(input), Timeout: timeout,
	}.Run(ctx)
}

func openGPG(ctx context.Context, env *module.Env, keydir, ciphertext string) (string, error) {
	result, err := runGPG(ctx, env, keydir, ciphertext, "--status-fd", "2", "--decrypt")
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

type gpgSealer struct {
	env        *module.Env
	keydir     string
	recipients []string
}

func newGPGSealer(env *module.Env, keydir string, recipients []string) (sealer, error) {
	return gpgSealer{env, keydir, recipients}, nil
}

func (g gpgSealer) seal(ctx context.Context, plain string) (string, error) {
	// The config's word that a key is a recipient is all the trust there is. No key is looked for on the network.
	args := []string{"--armor", "--encrypt", "--trust-model", "always", "--no-auto-key-locate", "--default-recipient-self"}
	for _, recipient := range g.recipients {
		args = append(args, "--recipient", recipient)
	}
	result, err := runGPG(ctx, g.env, g.keydir, plain, args...)
	if err == nil && (result.Code != 0 || result.Truncated) {
		err = &shell.ExitError{Program: "gpg", Result: shell.Result{Code: result.Code, Stderr: result.Stderr}}
	}
	return result.Stdout, err
}

// servesAll is false, since the default key need not be the one that a message was made for.
func (gpgSealer) servesAll(string) bool { return false }
