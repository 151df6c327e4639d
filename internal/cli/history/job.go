package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/site/gitfs"
)

// Job is what the history knows of a run, but for the results.
type Job struct {
	Version    int            `json:"version"`
	ID         string         `json:"jid"`
	Parent     string         `json:"parent,omitempty"` // the orchestration of which it is a step
	Function   string         `json:"function"`
	Arguments  []string       `json:"arguments"`
	Selection  string         `json:"selection"`
	Target     string         `json:"target"`
	TargetType string         `json:"target_type"`
	Shard      [2]int         `json:"shard,omitzero"` // the index and the count
	User       string         `json:"user"`
	Controller string         `json:"controller"`
	Commit     string         `json:"commit"`
	Dirty      bool           `json:"dirty"`
	Remotes    []gitfs.Commit `json:"remotes,omitempty"` // set when the run ends
	SLS        []string       `json:"sls"`
	Started    time.Time      `json:"started"`
	Ended      time.Time      `json:"ended,omitzero"` // unset while it runs, and if it was killed
	// Hosts has each targeted host. Until the run ends, their statuses are empty.
	Hosts map[string]controller.Status `json:"hosts"`
}

func (s *Store) readJob(id string) (*Job, error) {
	path := s.path(id, jobSuffix)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	job := new(Job)
	err = json.Unmarshal(text, job) // it fills in the version even if another field has a new type
	switch {
	case job.Version > formatVersion:
		return nil, diag.NewerFormat(path, "run", job.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case job.Version < 1:
		return nil, fmt.Errorf("%s is damaged: it has no version", path)
	}
	job.ID = id
	return job, nil
}

// List returns the runs that pass a filter, the oldest first. It warns of each that cannot be read.
func (s *Store) List(filter Filter) ([]*Job, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the history: %w", err)
	}
	if s.off {
		s.log.Warn("job_cache is False, so new runs are not kept")
	}
	var jobs []*Job
	for _, entry := range entries {
		id, isJob := strings.CutSuffix(entry.Name(), jobSuffix)
		if !isJob || controller.CheckJobID(id) != nil {
			continue
		}
		switch job, err := s.readJob(id); {
		case errors.Is(err, fs.ErrNotExist): // it has just been removed
		case err != nil:
			s.log.Warn("a run is left out: " + err.Error())
		case filter.admits(job):
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

// Describe returns the fields of Salt's jobs.list_jobs, and then xssh's own.
func (j *Job) Describe() *data.Map {
	fields := data.NewMap(
		"Function", j.Function, "Arguments", j.Arguments, "Target", j.Target, "Target-type", j.TargetType, "User", j.User,
		"StartTime", j.Started.UTC().Format("2006, Jan 02 15:04:05.000000"),
		"Controller", j.Controller, "Commit", nil, "Dirty", j.Dirty, "SLS", j.SLS, "Finished", !j.Ended.IsZero(),
	)
	if j.Commit != "" {
		fields.Set("Commit", j.Commit)
	}
	if j.Remotes != nil {
		remotes := new(data.List)
		for _, used := range j.Remotes {
			remotes.Append(data.NewMap("source", used.Remote, "ref", used.Ref, "commit", used.ID))
		}
		fields.Set("Remotes", remotes)
	}
	if j.Parent != "" {
		fields.Set("Orchestration", j.Parent)
	}
	counts := map[string]int{}
	for _, status := range j.Hosts {
		if status == "" {
			status = "unknown"
		}
		counts[string(status)]++
	}
	summary := new(data.Map)
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		summary.Set(status, counts[status])
	}
	fields.Set("Summary", summary)
	return fields
}
