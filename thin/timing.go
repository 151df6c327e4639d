package thin

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/internal/runner/wire"
)

// sessionOptions holds a session's settings, each of which has a default.
type sessionOptions struct {
	Log    *slog.Logger
	Holder string // who holds the host's lock, as other runs are told
	Timing timing
}

// timing is how long a host is waited for. Tests shorten it.
type timing struct {
	Heartbeat time.Duration
	Patience  time.Duration // for a silent host, for each step of the start, and for a lazy grain
	AbortWait time.Duration // for the runner to confirm that it has ended the work under way
}

// withDefaults fills in what is unset.
func (o sessionOptions) withDefaults() sessionOptions {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	o.Holder = cmp.Or(o.Holder, thisProcess())
	o.Timing = timing{
		Heartbeat: cmp.Or(o.Timing.Heartbeat, wire.DefaultHeartbeat),
		Patience:  cmp.Or(o.Timing.Patience, time.Minute),
		AbortWait: cmp.Or(o.Timing.AbortWait, 5*time.Second),
	}
	return o
}

// thisProcess is a name for other runs to show. The random part tells containers with one name and pid apart.
var thisProcess = sync.OnceValue(func() string {
	machine, _ := os.Hostname()
	user := os.Getenv("USER")
	if user == "" {
		user = fmt.Sprintf("uid %d", os.Getuid())
	}
	return fmt.Sprintf("xssh run %s of %s on %s, pid %d", strings.ToLower(rand.Text()[:6]), user, machine, os.Getpid())
})
