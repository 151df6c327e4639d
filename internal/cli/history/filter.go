package history

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/controller"
)

// Filter chooses runs. A run must pass all that is given.
type Filter struct {
	Functions arg.Words `arg:"search_function,keyword"` // Globs on the function.
	Targets   arg.Words `arg:"search_target,keyword"`   // Globs on the id of a targeted host, or on the target as it was typed.
	Statuses  Statuses  `arg:"status,keyword"`          // Only runs in which such a host ended like this: changed, failed, ok, unreachable or skipped.
	From      Moment    `arg:"start_time,keyword"`      // Only runs that started then or later: a time in UTC, or an age such as 2h or 7d.
	Until     Moment    `arg:"end_time,keyword"`        // Only runs that started then or earlier.
}

func (f Filter) admits(job *Job) bool {
	matches := func(patterns []string, text string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, text) })
	}
	switch {
	case !matches(f.Functions, job.Function), job.Started.Before(f.From.Time), !f.Until.IsZero() && job.Started.After(f.Until.Time):
		return false
	case len(f.Statuses) == 0 && matches(f.Targets, job.Target):
		return true
	}
	for id, status := range job.Hosts {
		// A host of an unfinished run may have ended in any way.
		if matches(f.Targets, id) && (len(f.Statuses) == 0 || status == "" || slices.Contains(f.Statuses, status)) {
			return true
		}
	}
	return false
}

// Statuses is a list of the ways in which a targeted host can end.
type Statuses []controller.Status

// Decode refuses a word that is no status, which would otherwise match nothing.
func (s *Statuses) Decode(value data.Value) error {
	var words arg.Words
	if err := words.Decode(value); err != nil {
		return err
	}
	known := Statuses{controller.Changed, controller.Failed, controller.OK, controller.Unreachable, controller.Skipped}
	for _, word := range words {
		if !slices.Contains(known, controller.Status(word)) {
			return fmt.Errorf("must be changed, failed, ok, unreachable or skipped, not %q", word)
		}
		*s = append(*s, controller.Status(word))
	}
	return nil
}

// Moment is a time as people type it.
type Moment struct{ time.Time }

// Decode takes the form in which jobs.list_jobs prints, ISO 8601, or an age. As in Salt, a time without a zone is in UTC.
func (m *Moment) Decode(value data.Value) error {
	if value == nil {
		return nil
	}
	text := strings.Join(strings.Fields(strings.ReplaceAll(data.Str(value), ",", " ")), " ")
	for _, day := range []string{"2006-1-2", "2006/1/2", "20060102", "2006 Jan 2", "2006 January 2", "Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006"} {
		for _, clock := range []string{"", " 15:04", " 15:04:05", "T15:04", "T15:04:05"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", " Z07:00", " Z0700", " UTC"} {
				if parsed, err := time.Parse(day+clock+zone, text); err == nil {
					m.Time = parsed
					return nil
				}
			}
		}
	}
	age, err := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		age = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return fmt.Errorf("must be a time such as '2026-01-31 09:30', or an age such as 2h or 7d, not %q", data.Str(value))
	}
	m.Time = time.Now().Add(-age)
	return nil
}
