// Package history keeps the controller's account of each state run that was not dry, for jobs.list_jobs and jobs.lookup_jid.
//
// A run is two private files. JID.json says what was run and by whom, and is small, so that listing is quick.
// JID.jsonl gets a line for each host as that finishes, so a run holds no results in memory, and one that is killed keeps what it had.
package history

import (
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site/config"
)

const (
	formatVersion = 1
	jobSuffix     = ".json"
	resultsSuffix = ".jsonl"

	defaultAge  = 90 * 24 * time.Hour
	defaultSize = 500 << 20
)

// Store is the history of one site.
type Store struct {
	dir     string
	off     bool          // no run is added
	maxAge  time.Duration // 0 for no limit
	maxSize int64         // likewise
	log     *slog.Logger
}

// Open checks the history's settings. It touches no file.
func Open(cfg *config.Config, log *slog.Logger) (*Store, error) {
	var settings struct {
		On      arg.Opt[bool]    `arg:"job_cache"`
		Seconds arg.Opt[float64] `arg:"keep_jobs_seconds"`
		Hours   arg.Opt[float64] `arg:"keep_jobs"`
		Size    data.Value       `arg:"keep_jobs_size"`
	}
	if err := cfg.Decode(&settings); err != nil {
		return nil, err
	}
	s := &Store{
		dir: cfg.CachePath("jobs"), off: !settings.On.Or(true),
		maxSize: defaultSize, log: log,
	}
	var errs []error
	for key, age := range map[string]float64{"keep_jobs_seconds": settings.Seconds.Value, "keep_jobs": settings.Hours.Value} {
		if age < 0 {
			errs = append(errs, diag.Errorf(cfg.Pos(key), "%s must not be negative; 0 keeps runs of any age", key))
		}
	}
	seconds := settings.Seconds.Or(settings.Hours.Or(defaultAge.Hours()) * 3600)
	s.maxAge = clock.Seconds(seconds)
	if settings.Size != nil {
		var err error
		if s.maxSize, _, err = hostfs.ParseSize(data.Str(settings.Size)); err != nil {
			errs = append(errs, diag.Errorf(cfg.Pos("keep_jobs_size"), "keep_jobs_size: %w, such as 200M", err))
		}
	}
	return s, errors.Join(errs...)
}

func (s *Store) path(id, suffix string) string { return filepath.Join(s.dir, id+suffix) }
