package thin

import (
	"cmp"
	"log/slog"
	"time"
)

// Options is how to start the runner. The zero value runs it as the login user, from a private folder that later runs reuse.
type Options struct {
	Sudo         bool   // run it through sudo
	SudoUser     string // as this user, not root
	SudoPassword string // sent only if sudo asks
	Terminal     bool   // ask for a terminal, as sudo's requiretty needs

	Dir       string // the folder to keep the runner under (thin_dir)
	RandomDir bool   // use a new folder, and remove it afterwards
	Wipe      bool   // remove the runner afterwards
	Umask     string // for commands, in octal (cmd_umask)
	Path      string // PATH for commands (set_path)

	// PreFlight is a script that runs as the login user when the runner is not there yet, or with ForcePreFlight.
	PreFlight      []byte
	PreFlightArgs  []string
	ForcePreFlight bool

	GrainsFile string // on the host; the default is /etc/salt/grains
	// LockDir is where the host keeps its run lock. Runs with different folders do not exclude each other,
	// which suits hosts that are played by one machine. The default is the host's $XSSH_LOCK_DIR, else /run or /tmp.
	LockDir string

	CacheDir string       // on this machine, for built runners, if the user has no cache folder
	Log      *slog.Logger // gets the host's log; nil discards it

	// Tests change these.
	timing timing
	far    time.Duration // a host that takes longer to open a session gets a compressed runner
}

func (o Options) withDefaults() Options {
	filled := o.forSession().withDefaults()
	o.Log, o.timing = filled.Log, filled.Timing
	o.far = cmp.Or(o.far, 60*time.Millisecond)
	return o
}

func (o Options) forSession() sessionOptions {
	return sessionOptions{Log: o.Log, Timing: o.timing}
}
