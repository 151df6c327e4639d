package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/external/decrypt"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/site/stores"
)

const largestSecret = 4 << 20

// handleKeys runs --encrypt or --rekey. They open no site, so they need neither hosts nor remotes.
func (in invocation) handleKeys(ctx context.Context, _ <-chan struct{}) (_ int, err error) {
	if _, command := in.flags.mode(); len(in.flags.words) > 0 {
		return exitUsage, fmt.Errorf("--%s takes no target, function or value; --encrypt reads its value from stdin", command)
	}
	cfg, _, err := in.loadConfig()
	if err != nil {
		return exitUsage, err
	}
	env := module.NewEnv(data.Target{})
	env.Opts, env.Secrets = cfg.Opts, new(secret.Set)
	defer func() { err = env.Secrets.HideInError(err) }()
	if _, err := stores.Open(ctx, cfg, env.Secrets, env.Log, nil); err != nil {
		return exitUsage, err
	}
	if in.flags.encrypt.Set {
		return in.encrypt(ctx, env)
	}
	return in.rekey(ctx, cfg, env)
}

func (in invocation) encrypt(ctx context.Context, env *module.Env) (int, error) {
	path := strings.Split(in.flags.encrypt.Value, ":")
	if slices.Contains(path, "") {
		return exitUsage, errors.New("--encrypt needs a pillar key, such as db:password")
	}
	encrypter, err := decrypt.NewEncrypter(env)
	if err != nil {
		return exitUsage, err
	}
	plain, err := readSecret(ctx)
	if err != nil {
		return exitUsage, fmt.Errorf("--encrypt: %w", err)
	}
	text, err := encrypter.PillarFile(ctx, path, plain)
	if err != nil {
		return exitUsage, err
	}
	if _, err := io.WriteString(in.stdout, text); err != nil {
		return exitFailed, err
	}
	return exitOK, nil
}

// readSecret reads all of stdin, or one line without echo if that is a terminal.
func readSecret(ctx context.Context) (plain string, err error) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		plain, err = askPassword(ctx)
	} else {
		plain, err = readToEnd(ctx, io.LimitReader(os.Stdin, largestSecret+1))
	}
	switch line := strings.TrimRight(plain, "\r\n"); {
	case err != nil:
		return "", err
	case len(plain) > largestSecret:
		return "", fmt.Errorf("the value is larger than %d MiB", largestSecret>>20)
	case line == "":
		return "", errors.New("there is no value on stdin")
	case !strings.Contains(line, "\n") && utf8.ValidString(line):
		return strings.TrimPrefix(line, "\uFEFF"), nil // as echo or an editor leaves a password
	}
	return plain, nil
}

func readToEnd(ctx context.Context, from io.Reader) (string, error) {
	var content strings.Builder
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(&content, from)
		done <- err
	}()
	select {
	case err := <-done:
		return content.String(), err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
