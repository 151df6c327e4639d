package thin

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/sshrun"
)

//go:embed command.sh
var commandSource string

// wrapped is a command that command.sh has started, under sudo if the options say so.
type wrapped struct {
	*sshrun.Process
	conn        *sshrun.Conn
	options     Options
	pid, parent int
}

// startWrapped returns once the script has said that it runs. What the login and sudo print until then is dropped.
func startWrapped(ctx context.Context, conn *sshrun.Conn, options Options, how, command string, window *sshrun.Terminal) (*wrapped, error) {
	options = options.withDefaults()
	stderr := "apart"
	if options.Terminal || window != nil {
		stderr = "merged"
	}
	escaped := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(command)
	line, err := commandLine(append(sudoWords(options), "/bin/sh", "-c", oneLine(commandSource), scriptName, how, stderr, escaped)...)
	if err != nil {
		return nil, fmt.Errorf("%w; send a long script on stdin, to sh", err)
	}
	w := &wrapped{conn: conn, options: options}
	if window != nil {
		w.Process, err = conn.Shell(ctx, line, window)
	} else {
		w.Process, err = conn.Start(ctx, line, options.Terminal)
	}
	if err != nil {
		return nil, err
	}
	if err := w.awaitReady(ctx, stderr == "apart"); err != nil {
		go func() { _ = w.Close() }() // even closing needs a connection that moves
		return nil, err
	}
	return w, nil
}

// awaitReady reads each stream as the start of a runner reads stdout, which answers sudo's prompt on either.
func (w *wrapped) awaitReady(ctx context.Context, withStderr bool) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	listen := func(stream *io.Reader) *attempt {
		a := &attempt{options: w.options, process: w.Process, stdout: bufio.NewReader(*stream), drained: make(chan struct{}), fail: fail}
		close(a.drained)
		*stream = a.stdout
		return a
	}
	out, errs := listen(&w.Stdout), listen(&w.Stderr)
	said, err := within(ctx, w.options.timing.Patience, "waiting for the command to start", func() (string, error) {
		var other errgroup.Group
		if withStderr {
			other.Go(func() error {
				_, err := errs.nextWord()
				return err
			})
		}
		said, err := out.nextWord()
		return said, errors.Join(err, other.Wait())
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF):
		return errors.New("the command did not start: " + strings.TrimSpace(errs.printed.take()+" "+out.exitReason()))
	case err != nil:
		return err
	}
	if _, err := fmt.Sscanf(said, "ready %d %d", &w.pid, &w.parent); err != nil || w.pid < 2 {
		return fmt.Errorf("the command did not start: the host says %.100q", said)
	}
	return nil
}

// killWait is how long a host has to take the order to end a command.
const killWait = 5 * time.Second

// killScript takes process groups and a process. It finds the children too, since under an old Dropbear they share
// the connection's group. It prints a line once they have been told to end.
const killScript = `trap "" HUP PIPE; exec 2>/dev/null
tree() { echo "$1"; for f in $(grep -l "^PPid:[[:space:]]*$1\$" /proc/[0-9]*/status); do f=${f#/proc/}; tree "${f%%/*}"; done; }
all="%s $(tree %d)"; kill -TERM $all; echo; sleep 2; kill -KILL $all`

// kill ends the command and its children, from another session: sshd passes on no signal for root, and none past sudo.
func (w *wrapped) kill(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killWait)
	defer cancel()
	groups := fmt.Sprint(-w.pid)
	if w.options.Sudo && w.parent > 1 {
		groups += fmt.Sprint(" ", -w.parent) // sudo may lead the group
	}
	killer, err := startWrapped(ctx, w.conn, w.options, "sh", fmt.Sprintf(killScript, groups, w.pid), nil)
	if err != nil {
		return err
	}
	_, err = within(ctx, killWait, "waiting", func() (int, error) { return killer.Stdout.Read(make([]byte, 1)) })
	go func() { _ = killer.Close() }()
	return err
}

// framedInput writes what unframe in command.sh reads.
type framedInput struct{ terminal io.Writer }

func (f framedInput) Write(p []byte) (int, error) {
	const longestPiece = 512
	var lines []byte
	for piece := range slices.Chunk(p, longestPiece) {
		for _, b := range piece {
			if b < ' ' || b > '~' || b == '\\' {
				lines = fmt.Appendf(lines, `\0%03o`, b)
			} else {
				lines = append(lines, b)
			}
		}
		lines = append(lines, '\n')
	}
	if _, err := f.terminal.Write(lines); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f framedInput) Close() error {
	_, err := io.WriteString(f.terminal, "\n")
	return err
}

// startCommand uses command.sh only where it must.
func startCommand(ctx context.Context, conn *sshrun.Conn, options Options, c Command) (*sshrun.Process, func(context.Context) error, error) {
	framed := options.Terminal && c.TakesInput
	if !options.Sudo && !framed && !c.Killable {
		process, err := conn.Start(ctx, c.Line, options.Terminal)
		return process, nil, err
	}
	how := "plain"
	if framed {
		how = "framed"
	}
	w, err := startWrapped(ctx, conn, options, how, c.Line, nil)
	if err != nil {
		return nil, nil, err
	}
	_, _ = io.WriteString(w.Stdin, "go\n") // a failure shows in the exit status
	if framed {
		w.Stdin = framedInput{w.Stdin}
	}
	return w.Process, w.kill, nil
}

func startShell(ctx context.Context, conn *sshrun.Conn, options Options, window *sshrun.Terminal) (*sshrun.Process, error) {
	if !options.Sudo {
		return conn.Shell(ctx, "", window)
	}
	options.Terminal = false // a shell that has no window must see the end of its input
	w, err := startWrapped(ctx, conn, options, "login", "", window)
	if err != nil {
		return nil, err
	}
	return w.Process, nil
}
