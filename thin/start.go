package thin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/sshrun"
)

const (
	// The script tries fewer places than this.
	maxPlaces = 8
	// What it says holds a path at most.
	longestSaying = 4096
)

var errDamagedRunner = errors.New("the runner did not start")

// Start starts the runner, uploading it if need be, and waits for its greeting.
// The context bounds only the start. The caller closes conn after the session.
func Start(ctx context.Context, conn *sshrun.Conn, options Options) (*Session, error) {
	options = options.withDefaults()
	passes := lookFirst
	if options.RandomDir {
		passes = installOnly
	}
	if len(options.PreFlight) > 0 {
		// Any failure will do as a reason to run it: it may be what installs sudo.
		if !options.ForcePreFlight && !options.RandomDir {
			if started, err := launch(ctx, conn, options, lookOnly); err == nil || ctx.Err() != nil {
				return started, err
			}
		}
		if err := preFlight(ctx, conn, options); err != nil {
			return nil, fmt.Errorf("ssh_pre_flight: %w", err)
		}
	}
	started, err := launch(ctx, conn, options, passes)
	if errors.Is(err, errDamagedRunner) && conn.Err() == nil {
		options.Log.Info("replacing the runner: " + err.Error())
		return launch(ctx, conn, options, installOnly)
	}
	return started, err
}

// attempt is one run of the bootstrap script.
type attempt struct {
	conn    *sshrun.Conn
	options Options
	process *sshrun.Process
	stdout  *bufio.Reader
	noise   int
	printed transcript
	drained chan struct{} // closed at the end of stderr
	// far is true if the link is slow enough for compression to pay.
	far, skipSFTP bool
	fail          context.CancelCauseFunc

	mu        sync.Mutex
	prompts   int
	pastLogin bool // sudo has let the script start, so a prompt is no longer sudo's
}

func launch(ctx context.Context, conn *sshrun.Conn, options Options, passes string) (*Session, error) {
	key, offer, err := sealFor(options)
	if err != nil {
		return nil, err
	}
	line, err := startLine(options, passes, offer)
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	began := time.Now()
	process, err := within(ctx, options.timing.Patience, "waiting for a session", func() (*sshrun.Process, error) {
		return conn.Start(ctx, line, options.Terminal)
	})
	if err != nil {
		return nil, err
	}
	a := &attempt{
		conn: conn, options: options, process: process, stdout: bufio.NewReader(process.Stdout),
		drained: make(chan struct{}), far: time.Since(began) > options.far, fail: fail,
	}
	go a.drainStderr()
	channel := wire.Streams{Reader: a.stdout, Writer: process.Stdin}
	if err = a.converse(ctx); err == nil && key != nil {
		channel, err = a.acceptSeal(ctx, key, channel)
	}
	if err != nil {
		a.hangUp()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, err
	}
	a.printed.take()
	link := streams{In: channel.Reader, Out: channel.Writer, HangUp: a.hangUp, ExitReason: a.exitReason}
	return newSession(ctx, link, options.forSession())
}

// sealFor returns a key if sudo stands before the runner, since sudo may log all that passes it.
func sealFor(options Options) (key *wire.SealKey, offer string, err error) {
	if !options.Sudo {
		return nil, "", nil
	}
	if key, err = wire.NewSealKey(); err != nil {
		return nil, "", fmt.Errorf("cannot make a key to seal the stream: %w", err)
	}
	return key, key.Offer(), nil
}

func (a *attempt) acceptSeal(ctx context.Context, key *wire.SealKey, plain wire.Streams) (wire.Streams, error) {
	sealed, err := within(ctx, a.options.timing.Patience, "waiting for the runner's key", func() (wire.Streams, error) { return key.Accept(plain) })
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the runner ended or the connection was lost: %s", a.exitReason())
	}
	return sealed, err
}

// hangUp does not wait, since even closing needs a connection that moves.
func (a *attempt) hangUp() { go func() { _ = a.process.Close() }() }

// converse answers the script until the runner takes over.
func (a *attempt) converse(ctx context.Context) error {
	var unfit []string
	found := false
	for range 3 * maxPlaces {
		said, err := within(ctx, a.options.timing.Patience, "waiting for the runner to start", func() (string, error) {
			defer a.leaveLogin()
			return a.nextWord()
		})
		switch {
		case errors.Is(err, io.EOF) && found:
			return fmt.Errorf("%w: %s", errDamagedRunner, a.exitReason())
		case errors.Is(err, io.EOF):
			return fmt.Errorf("cannot start the runner: %s", a.exitReason())
		case err != nil:
			return err
		}
		switch word, rest, _ := strings.Cut(said, " "); word {
		case wire.Marker:
			return nil
		case "found":
			found = true
		case "need":
			if err := a.upload(ctx, rest); err != nil {
				return err
			}
		case "unfit":
			unfit = append(unfit, printable.Text(rest))
		case "absent":
			a.awaitStderr()
			return errors.New(strings.TrimSpace("found no place for the runner; set thin_dir to a folder that has room and allows programs\n" +
				strings.Join(append(unfit, a.printed.take()), "\n")))
		}
	}
	return errors.New("the runner has not started, though it was uploaded and tried several times; try another thin_dir")
}

// nextWord skips noise, and returns what the script says next, or the runner's marker.
func (a *attempt) nextWord() (string, error) {
	var line []byte
	defer func() { _, _ = a.printed.Write(line) }()
	for ; a.noise < maxNoise; a.noise++ {
		b, err := a.stdout.ReadByte()
		if err != nil {
			return "", err
		}
		line = append(line, b)
		a.watchForPrompt(line)
		if b != '\n' {
			continue
		}
		if before, ok := bytes.CutSuffix(line, []byte(wire.Marker)); ok {
			line = before
			return wire.Marker, nil
		}
		if before, said, ok := bytes.Cut(line, []byte(scriptSays)); ok && len(said) < longestSaying {
			line = before
			return string(bytes.TrimRight(said, "\r\n")), nil
		}
		_, _ = a.printed.Write(line)
		line = line[:0]
	}
	return "", fmt.Errorf("the login printed more than %d MiB", maxNoise>>20)
}

func (a *attempt) drainStderr() {
	defer close(a.drained)
	var recent []byte
	buffer := make([]byte, 1024)
	for total := 0; total < maxNoise; {
		n, err := a.process.Stderr.Read(buffer)
		if err != nil {
			return
		}
		total += n
		_, _ = a.printed.Write(buffer[:n])
		for _, b := range buffer[:n] {
			recent = append(recent[max(0, len(recent)-len(sudoPrompt)):], b)
			a.watchForPrompt(recent)
		}
	}
	a.printed.take()
	fmt.Fprintf(&a.printed, "the host printed more than %d MiB of errors", maxNoise>>20)
	a.hangUp()
}

func (a *attempt) leaveLogin() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pastLogin = true
}

// watchForPrompt sends the password only when sudo asks, since otherwise it would go to whatever sudo starts.
func (a *attempt) watchForPrompt(printed []byte) {
	if !a.options.Sudo || a.options.SudoPassword == "" || !bytes.HasSuffix(printed, []byte(sudoPrompt)) {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch a.prompts++; {
	case a.pastLogin:
	case a.prompts > 1:
		a.fail(errors.New("sudo refused the password"))
	default:
		// Written while locked, so that it is never in the midst of a frame. A failure shows as the end of stdout.
		_, _ = io.WriteString(a.process.Stdin, a.options.SudoPassword+"\n")
	}
}

const exitReasonWait = time.Second

func (a *attempt) awaitStderr() {
	select {
	case <-a.drained:
	case <-time.After(exitReasonWait):
	}
}

// exitReason says how the command ended, once its stdout has.
func (a *attempt) exitReason() string {
	status, err := within(context.Background(), exitReasonWait, "waiting for an exit status", a.process.Wait)
	fate := fmt.Sprintf("exit status %d", status)
	if err != nil {
		fate = err.Error()
	} else {
		a.awaitStderr()
	}
	if text := a.printed.take(); text != "" {
		return text + " (" + fate + ")"
	}
	return fate
}
