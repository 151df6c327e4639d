// Package thin starts the runner on a host and talks to it.
package thin

import (
	"context"
	"log/slog"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/arg"
	"github.com/xssh/xssh/internal/engine"
	"github.com/xssh/xssh/internal/fileserver"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/state"
	"github.com/xssh/xssh/sshrun"
)

// Options is how to start the runner.
type Options struct {
	Sudo         bool
	SudoUser     string
	SudoPassword string
	Terminal     bool
	Dir          string // thin_dir
	RandomDir    bool
	Wipe         bool
	Umask        string // cmd_umask, in octal
	Path         string // set_path
	// PreFlight is a script that runs as the login user when the runner is not there yet, or with ForcePreFlight.
	PreFlight      []byte
	PreFlightArgs  []string
	ForcePreFlight bool
	GrainsFile     string // default /etc/salt/grains
	CacheDir       string // on the controller, for built runners
	Log            *slog.Logger
}

// Session is a running runner. Its methods may be called concurrently.
type Session struct{}

// Start starts the runner, uploading it if need be, and waits for its greeting.
func Start(ctx context.Context, conn *sshrun.Conn, options Options) (*Session, error) {
	panic("unwritten")
}

// Local starts the runner in this process, behind the same protocol.
func Local(ctx context.Context, options Options) (*Session, error) { panic("unwritten") }

// Grains returns the greeting's grains. Costly ones are lazy and ask the host; if that fails, Err says so.
func (s *Session) Grains() *data.Map { panic("unwritten") }

// Err returns what broke the session, if anything has.
func (s *Session) Err() error { panic("unwritten") }

// Setup is what the runner's module.Env is made of.
type Setup struct {
	// Target.Grains holds only the grains to lay over the host's own.
	Target data.Target
	Pillar *data.Map
	Opts   *data.Map
	Test   bool
	Files  fileserver.Files
	// Mine answers the host's mine.get, the only function that a host may ask for.
	Mine module.Caller
}

// Configure sets or replaces the runner's environment. It costs no round trip.
func (s *Session) Configure(setup Setup) error { panic("unwritten") }

// Call runs an execution function on the host. It is a module.Caller, and passes module.MarkFailed on.
func (s *Session) Call(ctx context.Context, function string, args arg.List) (data.Value, error) {
	panic("unwritten")
}

// Job is a state run.
type Job struct {
	Chunks []state.Chunk
	OnlyID string
	Queue  bool // wait for the host's lock instead of failing
	NoLock bool // concurrent=True
}

// Apply sends the bundle and streams the results. When ctx ends, the state under way may finish, within a limit.
// Faults found before anything ran come back as errors.Join of their texts.
func (s *Session) Apply(ctx context.Context, job Job, emit func(engine.Event)) error {
	panic("unwritten")
}

// Close ends the runner, waiting only if it has to wipe.
func (s *Session) Close() error { panic("unwritten") }
