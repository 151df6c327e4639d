package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/site/gitcmd"
)

const noResult = "the history has no result of this host: the run is still going, was killed, or could not be written down"

// Past is a run as the history has it.
type Past struct {
	Report *report.Run
	Value  data.Value // what an orchestration returned; nil for another run
}

// Lookup returns a run. A targeted host whose result is missing counts as failed.
func (s *Store) Lookup(id string) (*Past, error) {
	if err := controller.CheckJobID(id); err != nil {
		return nil, err
	}
	job, err := s.readJob(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no run %s in %s: it was another controller's or user's, was dry, or is no longer kept", id, s.dir)
	} else if err != nil {
		return nil, err
	}
	run := &report.Run{
		Function: job.Function, Target: job.Target, Selection: arg.Some(job.Selection), Started: job.Started,
		Duration: max(0, job.Ended.Sub(job.Started)), Shard: report.Shard{Index: job.Shard[0], Count: job.Shard[1]},
		User: job.User, Controller: job.Controller, Hosts: map[string]*report.Host{},
		Commits: report.Commits(gitcmd.Head{Commit: job.Commit, Dirty: job.Dirty}, job.Remotes),
	}
	for id := range job.Hosts {
		run.Hosts[id] = &report.Host{Status: controller.Failed, Errors: []string{noResult}, Return: noResult}
	}
	if job.Ended.IsZero() {
		s.log.Warn("the run " + id + " has not ended: it is still going, or was killed")
	}
	past := &Past{Report: run}
	return past, s.readResults(s.path(id, resultsSuffix), past)
}

func (s *Store) readResults(path string, past *Past) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the run's results: %w", err)
	}
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		if past.readLine(line) != nil {
			s.log.Warn(fmt.Sprintf("%s:%d is damaged, and is left out", path, number))
		}
	}
	return nil
}

func (p *Past) readLine(line string) error {
	value, err := jsonio.Load("", line)
	if err != nil {
		return err
	}
	fields, _ := value.(*data.Map)
	if fields.Has("report") {
		whole, err := report.FromDocument("", fields.Map("report"))
		if err == nil {
			whole.Commits, whole.User, whole.Controller = p.Report.Commits, p.Report.User, p.Report.Controller
			p.Report, p.Value = whole, fields.Get("value")
		}
		return err
	}
	if fields.Has("not_targeted") {
		for _, id := range outcome.Texts(fields.Get("not_targeted")) {
			p.Report.Hosts[id] = &report.Host{Status: controller.NotTargeted}
		}
		return nil
	}
	host, err := report.HostFrom(fields.Map("host"))
	if err == nil {
		p.Report.Hosts[fields.Text("id")] = host
	}
	return err
}
