package saltrun

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// Expression is a tgt argument: text, or a list of ids or of a compound target's words.
type Expression []string

// Decode implements [arg.Decoder].
func (e *Expression) Decode(value data.Value) error { return arg.Decode((*[]string)(e), value) }

// As returns the target for a tgt_type.
func (e Expression) As(kind string) match.Target {
	if kind == "compound" {
		return match.Target{Kind: kind, Expression: strings.Join(e, " ")}
	}
	target := match.Target{Kind: kind, Expression: strings.Join(e, ",")}
	if kind == "list" {
		target.Expression = strings.Join(strings.Fields(strings.ReplaceAll(target.Expression, ",", " ")), ",")
	}
	return target
}

// Run runs a step's job on the hosts that were picked for it, and returns their results in id order. An error means that nothing was run.
func (e *Env) Run(ctx context.Context, step string, job controller.Job) ([]controller.Result, error) {
	c, err := e.Fleet.Controller(ctx)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(job.Hosts))
	for i, host := range job.Hosts {
		ids[i] = host.ID
	}
	e.Journal.Begin(step, ids)
	job.Abort = e.Abort
	watch := &jobWatch{step: step, observer: e.Journal}
	_, err = c.Run(ctx, job, watch)
	slices.SortFunc(watch.results, func(a, b controller.Result) int { return cmp.Compare(a.ID, b.ID) })
	return watch.results, err
}

// jobWatch is the [controller.Observer] of a step's job.
type jobWatch struct {
	step     string
	observer Observer

	mu      sync.Mutex
	results []controller.Result
}

func (w *jobWatch) Start(int) error                      { return nil }
func (w *jobWatch) Step(id, what string)                 { w.observer.Busy(w.step, id, what) }
func (w *jobWatch) State(id string, event outcome.Event) { w.observer.State(id, event) }

func (w *jobWatch) Done(result controller.Result) {
	w.observer.HostDone(w.step, result)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.results = append(w.results, result)
}
