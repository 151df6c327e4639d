package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// manager is an init system. Its callers vet names with checkName.
type manager interface {
	// Status looks a service up. Where services are scripts, a pattern in sig replaces theirs with a search of the processes.
	Status(ctx context.Context, name, sig string) (Status, error)
	Boot(ctx context.Context, name string, o Options) (Boot, error)
	Do(ctx context.Context, action Action, name string, o Options) error
	List(ctx context.Context) ([]string, error)
}

// Status is how a service is now.
type Status struct {
	Exists, Running bool
	Starting        bool   // not yet running, or waiting to be restarted after a crash
	Crashed         bool   // OpenRC takes it for started, but its process is gone
	Idle            bool   // it is active without a process, as a timer is, and so cannot die
	Invocation      string // differs each time that systemd starts it
}

// stopped reports whether the init system has nothing left to stop.
func (s Status) stopped() bool { return !s.Running && !s.Starting && !s.Crashed }

// Boot is whether a service starts with the machine.
type Boot int

const (
	bootDisabled Boot = iota
	bootEnabled
	bootPartly   // in some of the runlevels, or by some of its units: there is work both to enable it and to disable it
	bootLeftover // it does not, but disabling it has work to do: a link that lasts until reboot, or a unit in its Also
	bootStatic   // others pull it in, and it can be neither enabled nor disabled
)

// starts reports whether the service, or a part of it, comes up with the machine.
func (b Boot) starts() bool { return b != bootDisabled && b != bootLeftover }

// bootOf sums up parts of which that many are enabled and disabled.
func bootOf(enabled, disabled int) Boot {
	switch {
	case enabled == 0:
		return bootDisabled
	case disabled == 0:
		return bootEnabled
	}
	return bootPartly
}

// Action is something to do to a service, spelt as systemctl takes it.
type Action string

// The actions.
const (
	start       Action = "start"
	stop        Action = "stop"
	restart     Action = "restart"
	reload      Action = "reload"
	forceReload Action = "force-reload"
	enable      Action = "enable"
	disable     Action = "disable"
)

// Options is the arguments that states and functions pass on to the init system.
type Options struct {
	NoBlock       bool     `arg:"no_block"`       // systemd: do not wait for the job to finish.
	Unmask        bool     `arg:"unmask"`         // systemd: lift a lasting mask first.
	UnmaskRuntime bool     `arg:"unmask_runtime"` // systemd: lift a mask that holds until reboot first.
	Runlevels     []string `arg:"runlevels"`      // OpenRC: the runlevels to enable or disable the service in.

	// spared reports whether another state enables a unit, which then does not follow the one that has it in its Also. It may be nil.
	spared func(unit string) bool

	_ struct{} `unsupported:"root" inert:"timeout" unknown:"warn"`
}

// system is how a manager reaches the host.
type system struct {
	root   string // stands before system paths
	output func(ctx context.Context, argv ...string) (string, error)
	which  func(name string) string
}

// Open returns the init system that runs this machine.
func Open(env *module.Env) (manager, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("xssh manages services only on Linux, not on %s", runtime.GOOS)
	}
	return system{root: env.Root, output: shell.Output, which: shell.Which}.manager(env.Test), nil
}

func (s system) manager(dryRun bool) manager {
	switch {
	case s.exists("/run/systemd/system"):
		return Systemd{s, dryRun}
	case s.exists("/etc/runlevels") && s.which("rc-service") != "":
		return openRC{scripts{system: s, crashStatus: openRCCrashed}}
	case s.which("systemctl") != "" && !s.hasOtherInit():
		return unbooted{sysV{scripts{system: s}}, Systemd{s, dryRun}}
	}
	return sysV{scripts{system: s}}
}

// hasOtherInit reports whether the machine would boot with something other than systemd.
func (s system) hasOtherInit() bool {
	program, err := filepath.EvalSymlinks(s.root + "/sbin/init")
	return err == nil && filepath.Base(program) != "systemd"
}

// checkName refuses a name that would be read as an option or a path.
func checkName(name string) error {
	if name == "" || name[0] == '-' || strings.ContainsAny(name, "/\n") {
		return fmt.Errorf("%q cannot be the name of a service", name)
	}
	return nil
}

func (s system) exists(path string) bool {
	_, err := os.Stat(s.root + path)
	return err == nil
}

func (s system) glob(pattern string) []string {
	paths, _ := filepath.Glob(s.root + pattern)
	return paths
}

func (s system) run(ctx context.Context, argv ...string) error {
	_, err := s.output(ctx, argv...)
	return err
}

// hasProcess reports whether the command line of another process matches a regular expression.
func (s system) hasProcess(pattern string) (bool, error) {
	expression, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false, fmt.Errorf("sig: %w", err)
	}
	for _, path := range s.glob("/proc/[0-9]*/cmdline") {
		line, err := os.ReadFile(path)
		if err != nil || filepath.Base(filepath.Dir(path)) == strconv.Itoa(os.Getpid()) {
			continue
		}
		if match, err := expression.Search(strings.ReplaceAll(string(line), "\x00", " ")); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}
