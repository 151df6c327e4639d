// Package thin starts the runner on a host and talks to it.
//
// [Start] deploys the runner over SSH, and [Local] runs it in this process.
// Either gives a [Session]: read its grains, Configure it, then Call functions
// and Apply states. Nothing that a host sends is trusted.
//
// Starting a session, its grains and Call are for any program. Setup and Job hold
// xssh's own types, and are not covered by the promise of compatibility.
package thin

import (
	"log/slog"
	"time"

	"github.com/xssh/xssh/internal/wire"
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
	// LockDir is where the host keeps its run lock. Runs with different folders do not exclude each other,
	// which suits hosts that are played by one machine. The default is the host's $XSSH_LOCK_DIR, else /run or /tmp.
	LockDir  string
	CacheDir string // on the controller, for built runners
	Log      *slog.Logger

	timing timing
}

// timing is how long a host is waited for. Tests shorten it.
type timing struct {
	heartbeat time.Duration
	patience  time.Duration // for a silent host, for each step of the start, and for a lazy grain
	stopGrace time.Duration // for the state under way, after an interrupt
	far       time.Duration // a host that takes longer to open a session gets a compressed runner
	abortWait time.Duration // for the runner to confirm that it has ended that state
}

func (o Options) withDefaults() Options {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	if o.timing == (timing{}) {
		o.timing = timing{
			heartbeat: wire.DefaultHeartbeat, patience: time.Minute, far: 60 * time.Millisecond,
			stopGrace: 10 * time.Second, abortWait: 3 * time.Second,
		}
	}
	return o
}
