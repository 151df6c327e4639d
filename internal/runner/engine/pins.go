package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// Forecast is what a saved plan keeps of one state's prediction.
type Forecast struct {
	Key    string // stands for the state's tag, which may hold a secret
	Digest string // empty if the state changes nothing
	// NeedsPillar says that the state may read pillar that the digest does not cover.
	NeedsPillar bool
}

// With Options.Pin, a result also has these keys.
const (
	digestKey      = "__digest__"
	needsPillarKey = "__needs_pillar__"
)

// TakeForecast removes the forecast from the result of a run with Options.Pin.
func TakeForecast(event outcome.Event) Forecast {
	forecast := Forecast{hashed(event.Tag), event.Return.Text(digestKey), event.Return.Get(needsPillarKey) == true}
	event.Return.Delete(digestKey)
	event.Return.Delete(needsPillarKey)
	return forecast
}

func (n *node) reportForecast(report *data.Map) {
	if outcome.VerdictOf(report) != outcome.Clean {
		n.pin.AddResult(n.result.Result)
		report.Set(digestKey, n.pin.Sum())
	}
	report.Set(needsPillarKey, n.pin.NeedsPillar || n.callsFunctions() || n.readsData() && !n.pin.HasContent)
}

// callsFunctions reports whether the state can run code of any kind, of which a dry run says little.
func (n *node) callsFunctions() bool {
	_, isCaller := n.function.Defaults.(state.Caller)
	return isCaller || n.bound == nil || n.inPython()
}

// readsData reports whether the state itself looks at the pillar or the grains when it runs.
func (n *node) readsData() bool {
	for key, value := range n.args.All() {
		name := data.Str(key)
		if data.Truth(value) && (name == "template" || strings.HasSuffix(name, "_pillar") || strings.HasSuffix(name, "_grains")) {
			return true
		}
	}
	return slices.ContainsFunc(n.Sources(), func(source state.Source) bool { return source.Use == state.Template })
}

// Verify predicts the chunks once more, and compares that with a saved plan, which maps the key
// of each [Forecast] to its digest. It changes nothing. Its error names each state that differs.
func Verify(ctx context.Context, env *module.Env, chunks []state.Chunk, options Options, planned *data.Map) (*Approval, error) {
	copies, places := make([]state.Chunk, len(chunks)), map[string]diag.Pos{}
	for i, chunk := range chunks {
		copies[i], places[chunk.Tag()] = state.Chunk{Low: data.Clone(chunk.Low), Pos: chunk.Pos}, chunk.Pos
	}
	approval, unseen := &Approval{planned: map[string]bool{}}, planned.Len()
	var errs []error
	options.Pin = true
	err := Run(ctx, dryCopy(env), copies, options, func(event outcome.Event) {
		if event.Return == nil {
			return
		}
		forecast, verdict := TakeForecast(event), outcome.VerdictOf(event.Return)
		approval.planned[event.Tag] = verdict == outcome.Pending || verdict == outcome.Changed
		if planned.Has(forecast.Key) {
			unseen--
		}
		if how := difference(planned.Text(forecast.Key), forecast.Digest, event.Return); how != "" {
			tag, _ := outcome.ParseTag(event.Tag)
			errs = append(errs, diag.Errorf(places[event.Tag], "%s (%s) %s", tag.ID, tag.Function, how))
		}
	})
	if err == nil && errs == nil && unseen > 0 {
		err = errors.New("a reaction to listen that was planned is no longer due")
	}
	return approval, errors.Join(append(errs, err)...)
}

func difference(planned, now string, result *data.Map) string {
	comment, _, _ := strings.Cut(result.Text("comment"), "\n")
	switch {
	case planned == now:
		return ""
	case now == "":
		return "no longer has the change that was planned"
	case planned == "":
		return fmt.Sprintf("was planned as unchanged, and is not: %s", comment)
	}
	return fmt.Sprintf("would not do just what was planned: %s", comment)
}

// dryCopy returns an environment for a dry run that leaves no trace in the real run's.
func dryCopy(env *module.Env) *module.Env {
	dry := *env
	dry.Test, dry.Memo, dry.Log = true, new(memo.Table), slog.New(slog.DiscardHandler)
	dry.Grains, dry.Pillar, dry.Opts = data.Clone(env.Grains), data.Clone(env.Pillar), data.Clone(env.Opts)
	dry.Opts.Update(data.NewMap("test", true, "grains", dry.Grains))
	if dry.Opts.Has("pillar") {
		dry.Opts.Set("pillar", dry.Pillar)
	}
	return &dry
}
