package thin

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/internal/base/tail"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/sshrun"
)

// maxNoise is how much a host may print on a stream outside the protocol.
const maxNoise = 4 << 20

// within waits for work that no context can interrupt, such as a read from a host. The work ends with the connection.
func within[T any](ctx context.Context, limit time.Duration, what string, work func() (T, error)) (none T, _ error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := work()
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-time.After(limit):
		return none, fmt.Errorf("gave up %s after %v", what, limit)
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// transcript keeps the end of what a host printed, for error messages.
type transcript struct{ tail.Buffer }

// take returns the text, safe to print, and forgets it.
func (t *transcript) take() string {
	const shown = 2000
	text := strings.NewReplacer(bootstrap(), "...", sudoPrompt, "").Replace(t.Take())
	if len(text) > shown {
		text = text[:shown/2] + " ... " + text[len(text)-shown/2:]
	}
	return strings.TrimSpace(printable.Text(strings.ReplaceAll(text, "\r\n", "\n")))
}

// feed runs a fixed script as the login user, with content on its stdin.
func feed(ctx context.Context, conn *sshrun.Conn, content []byte, script string, args ...string) error {
	line, err := commandLine(append([]string{"/bin/sh", "-c", script, "sh"}, args...)...)
	if err != nil {
		return err
	}
	process, err := conn.Start(ctx, line, false)
	if err != nil {
		return err
	}
	defer process.Close()
	defer context.AfterFunc(ctx, func() { _ = process.Close() })()
	var printed transcript
	var reading sync.WaitGroup
	for _, stream := range []io.Reader{process.Stdout, process.Stderr} {
		reading.Go(func() { _, _ = io.Copy(&printed, stream) })
	}
	// A script that stops reading has an exit status, which says more than the failed write.
	_, _ = process.Stdin.Write(content)
	_ = process.Stdin.Close()
	status, err := process.Wait()
	if err != nil || status == 0 {
		return err
	}
	reading.Wait()
	return fmt.Errorf("exit status %d: %s", status, printed.take())
}
