package thin

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/sshrun"
)

// This file is for xssh's controller. It takes internal types, and is outside the promise of compatibility.

// Configure sets or replaces the runner's environment, at no round trip. From then on services
// answers the host's requests. It is for xssh's own use.
func Configure(s *Session, setup *wire.Setup, services wire.Services) error {
	return s.configure(configured{setup, services})
}

// Renew has a runner that no job is using forget its last one, and greet with fresh grains. If it fails, the
// session has ended. It is for xssh's own use.
func Renew(ctx context.Context, s *Session) error { return s.renew(ctx) }

// BootOf returns which start of its host the runner has greeted from. It is for xssh's own use.
func BootOf(s *Session) wire.Boot { return s.boot }

// Caller returns what runs execution functions on the host, and passes module.MarkFailed on. It is for xssh's own use.
func Caller(s *Session) module.Caller { return s.call }

// Calls runs functions on the host one after another, for one round trip, and stops at the first error. With guessing,
// only the first is sure to be answered, and only its error counts. It is for xssh's own use.
func Calls(ctx context.Context, s *Session, requests []module.Request, guessing bool) ([]*wire.Answer, error) {
	return s.calls(ctx, requests, guessing)
}

// Pack returns the bundle for some chunks, with the files that they are likely to ask for, which include
// those named. It is for xssh's own use.
func Pack(ctx context.Context, setup *wire.Setup, chunks []state.Chunk, onlyID string, files fileserver.Files, likely ...fileserver.Ref) *wire.Bundle {
	return &wire.Bundle{Setup: setup, Chunks: chunks, OnlyID: onlyID, Manifest: manifestOf(ctx, files, chunks, likely...)}
}

// Apply sends a bundle and streams the results. When ctx ends the state under way may finish, until abort is closed.
// It returns nil only if every state has a result, or a failed one ended the run; errors
// found before anything ran come back joined. It is for xssh's own use.
func Apply(ctx context.Context, s *Session, bundle *wire.Bundle, locking wire.Locking, abort <-chan struct{}, emit func(outcome.Event)) error {
	return s.apply(ctx, bundle, locking, abort, emit)
}

// Put copies a file or folder to the host, and returns a summary. It is for xssh's own use.
func Put(ctx context.Context, s *Session, local, remote string) (data.Value, error) {
	return s.put(ctx, local, remote)
}

// Get copies a file or folder from the host to local, and nowhere else. It is for xssh's own use.
func Get(ctx context.Context, s *Session, remote, local string) (data.Value, error) {
	return s.get(ctx, remote, local)
}

// Command is a line for the user's shell, which needs no runner. It is for xssh's own use.
type Command struct {
	Line       string
	TakesInput bool // its stdin must be able to end, even on a terminal
	Killable   bool
}

// StartCommand starts a command, through sudo if the options say so.
// If it is Killable, kill ends it with its children. It is for xssh's own use.
func StartCommand(ctx context.Context, conn *sshrun.Conn, options Options, c Command) (_ *sshrun.Process, kill func(context.Context) error, _ error) {
	return startCommand(ctx, conn, options, c)
}

// StartShell starts a login shell, through sudo if the options say so. It is for xssh's own use.
func StartShell(ctx context.Context, conn *sshrun.Conn, options Options, window *sshrun.Terminal) (*sshrun.Process, error) {
	return startShell(ctx, conn, options, window)
}
