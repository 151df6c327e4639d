package config

import (
	"errors"
	"slices"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/base/diag"
)

// The file back ends.
const (
	Roots = "roots"
	Gitfs = "gitfs"
)

type backends struct {
	Names arg.Words `arg:"fileserver_backend"`
}

// Backends returns the file back ends in the order of search.
func (c *Config) Backends() (names []string) {
	var given backends
	_ = c.Decode(&given) // reading the config has checked it
	for _, name := range given.Names {
		if name == "git" { // Salt's older name
			name = Gitfs
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Config) checkBackends() error {
	errs := []error{c.Decode(new(backends))}
	for _, name := range c.Backends() {
		if name != Roots && name != Gitfs {
			errs = append(errs, diag.Errorf(c.Pos("fileserver_backend"),
				"xssh does not support the fileserver_backend %q: check the files out and list them in file_roots", name))
		}
	}
	return errors.Join(errs...)
}

// SourceTimeout returns how long a command or a fetch on the controller may take.
func SourceTimeout(opts *data.Map) (time.Duration, error) {
	seconds := 60.0
	if err := arg.Decode(&seconds, opts.Get("source_timeout")); err != nil || !(seconds > 0 && seconds < 1e9) {
		return 0, errors.New("source_timeout must be a number of seconds above 0")
	}
	return clock.Seconds(seconds), nil
}
