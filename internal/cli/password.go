package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"
)

// askPassword reads a line from the terminal without echo, which it turns on again after Ctrl-C too.
func askPassword(ctx context.Context) (string, error) {
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", errors.New("--askpass needs a terminal")
	}
	defer terminal.Close()
	fd := int(terminal.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", fmt.Errorf("--askpass: %w", err)
	}
	fmt.Fprint(terminal, "Password: ")
	defer fmt.Fprintln(terminal)
	var password []byte
	typed := make(chan error, 1)
	go func() {
		var err error
		password, err = term.ReadPassword(fd)
		typed <- err
	}()
	select {
	case err := <-typed:
		return string(password), err
	case <-ctx.Done():
		return "", errors.Join(errors.New("no password was given"), term.Restore(fd, before))
	}
}
