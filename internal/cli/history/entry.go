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
	"sync"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/gitfs"
	"github.com/xssh/xssh/roster"
)

// Writer is the [controller.History] of one command.
type Writer struct {
	*Store
	secrets *secret.Set
	git     *gitfs.Remotes
	parent  string // the orchestration under way
}

// NewWriter checks the history's settings. It touches no file.
func NewWriter(place *site.Site) (*Writer, error) {
	store, err := Open(place.Config, place.Log)
	return &Writer{Store: store, secrets: place.Secrets, git: place.Git}, err
}

// entry is a run that is being written. After its first error it writes nothing more.
type entry struct {
	store *Writer
	args  arg.List
	hosts map[string]*roster.Host

	mu      sync.Mutex
	job     Job
	sls     map[string]bool
	results *os.File // nil if it could not be made, or the history is off
	size    int64
	err     error
}

// Begin starts a run's entry.
func (w *Writer) Begin(job controller.Job, origin wire.Origin, targets, inventory []*roster.Host) controller.Entry {
	return w.begin(job, origin, targets, inventory)
}

func (w *Writer) begin(job controller.Job, origin wire.Origin, targets, inventory []*roster.Host) *entry {
	e := &entry{store: w, args: job.Args, hosts: map[string]*roster.Host{}, sls: map[string]bool{}, job: Job{
		Version: formatVersion, ID: origin.ID, Function: origin.Function,
		Selection: w.secrets.Hide(report.Selection(job.Function, job.Args)),
		Target:    w.secrets.Hide(job.Target.Expression), TargetType: job.Target.Kind, Shard: [2]int{job.Shard.Index, job.Shard.Count},
		User: origin.User, Controller: origin.Controller, Commit: origin.Commit, Dirty: origin.Dirty,
		Started: time.Now().UTC().Truncate(time.Microsecond), Hosts: map[string]controller.Status{},
	}}
	for _, host := range targets {
		e.hosts[host.ID], e.job.Hosts[host.ID] = host, ""
	}
	if w.parent != job.ID {
		e.job.Parent = w.parent
	}
	if w.off {
		return e
	}
	if e.err = e.create(); e.err == nil {
		e.err = e.writeJob()
	}
	if e.job.Parent != "" {
		return e // the orchestration's own entry lists the inventory, once for all of its steps
	}
	var others []string
	for _, host := range inventory {
		if e.hosts[host.ID] == nil {
			others = append(others, host.ID)
		}
	}
	if others != nil {
		e.append(data.NewMap("not_targeted", others))
	}
	return e
}

// create numbers a run whose id is taken, as when shards are given the same --jid.
func (e *entry) create() error {
	if err := os.MkdirAll(e.store.dir, 0o700); err != nil {
		return err
	}
	stamp, _, _ := strings.Cut(e.job.ID, "_")
	for n := 2; ; n++ {
		file, err := os.OpenFile(e.store.path(e.job.ID, resultsSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			e.results = file
			return err
		}
		e.job.ID = fmt.Sprintf("%s_%d", stamp, n)
	}
}

// writeJob does not use atomicfile, whose wait for the disk would slow down every run.
func (e *entry) writeJob() error {
	text, err := json.Marshal(e.job)
	if err != nil {
		return err
	}
	path := e.store.path(e.job.ID, jobSuffix)
	if err := os.WriteFile(path+".new", append(text, '\n'), 0o600); err != nil {
		return err
	}
	e.size += int64(len(text))
	return os.Rename(path+".new", path)
}

func (e *entry) append(line *data.Map) {
	text, err := jsonio.Dump(line, jsonio.Style{Safe: true, ItemSeparator: ",", KeySeparator: ":"})
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.err != nil {
		return
	}
	if e.err = err; err == nil {
		_, e.err = e.results.WriteString(text + "\n")
		e.size += int64(len(text))
	}
}

func (e *entry) Add(result controller.Result) {
	if e.results == nil {
		return
	}
	host := &report.Host{Status: result.Status, Errors: result.Errors, Return: result.Value, Duration: result.Duration}
	if target := e.hosts[result.ID]; target != nil {
		described, _ := target.Describe() // a broken nodegroup has failed the hosts that use it
		host.Groups = outcome.Texts(described.Get("groups"))
	}
	if !outcome.AreStates(result.Value) { // those are masked already
		host.Return = e.store.secrets.HideIn(result.Value)
	}
	e.append(data.NewMap("id", result.ID, "host", host.Document()))
	e.note(result.ID, result.Status, result.Value)
}

func (e *entry) note(id string, status controller.Status, returns data.Value) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.job.Hosts[id] = status
	e.noteSLS(returns)
}

func (e *entry) noteSLS(returns data.Value) {
	states, _ := returns.(*data.Map)
	for _, value := range states.All() {
		if ret, _ := value.(*data.Map); ret.Text("__sls__") != "" {
			e.sls[ret.Text("__sls__")] = true
		}
	}
}

func (e *entry) End(dry bool) {
	if e.results != nil {
		e.err = errors.Join(e.err, e.finish(dry))
	}
	if e.err != nil && !dry {
		cause, _, _ := strings.Cut(e.err.Error(), "\n")
		e.store.log.Warn("the history of this run could not be written: " + cause + "; set cachedir to another folder, or job_cache to False")
	}
}

func (e *entry) finish(dry bool) error {
	s := e.store
	err := e.results.Close()
	if dry {
		return errors.Join(os.Remove(s.path(e.job.ID, jobSuffix)), os.Remove(e.results.Name()))
	}
	// Only now are all secrets known.
	e.job.Arguments, e.job.SLS, e.job.Ended = arguments(e.args, s.secrets), slices.Sorted(maps.Keys(e.sls)), time.Now().UTC()
	e.job.Remotes = s.git.Used()
	return errors.Join(err, e.writeJob(), s.tidy(e.job.ID, e.size))
}

// arguments shows those that choose states, and flags. Others, such as pillar, may hold a secret that xssh does not know as one.
func arguments(args arg.List, secrets *secret.Set) []string {
	shown := []string{}
	for _, value := range args.Positional {
		text := data.Str(value)
		if _, isMap := value.(*data.Map); isMap || strings.ContainsAny(text, "\n{") || strings.Contains(text, ": ") {
			text = secret.Mask
		}
		shown = append(shown, secrets.Hide(text))
	}
	for key, value := range args.Keywords.All() {
		text := secret.Mask
		if _, isFlag := value.(bool); isFlag || report.Selects(data.Str(key)) {
			text = secrets.Hide(data.Str(value))
		}
		shown = append(shown, data.Str(key)+"="+text)
	}
	return shown
}
