package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

// Outcome is Salt's "result" of a state.
type Outcome int

const (
	// Derived leaves the outcome of a plan to its steps.
	Derived Outcome = iota
	// Succeeded is Salt's true.
	Succeeded
	// Failed is Salt's false.
	Failed
	// Pending is Salt's null: a dry run found something to do.
	Pending
)

// Plan is what a state would do. The zero value does nothing and succeeds.
type Plan struct {
	// Comment replaces the comment made from the steps' summaries. A step may set it.
	Comment string
	// Changes is for steps to fill in with what they learn by running. It is
	// reported even if a step fails.
	Changes data.Map
	// Outcome overrides the one that follows from the steps. Few states need it.
	Outcome  Outcome
	Warnings []string
	// Reacts says that the steps make a reaction to watch needless, as starting a service does a restart.
	Reacts bool

	steps []*Step
}

// Step is one change to the host.
type Step struct {
	summary   string
	run       func(context.Context) error
	reports   data.Map
	predicted data.Map
	texts     []string // see Rewrites

	always, mayRepeat, prepares bool
}

// Unchanged returns a plan with nothing to do.
func Unchanged(format string, args ...any) *Plan {
	return &Plan{Comment: fmt.Sprintf(format, args...)}
}

// Add appends a step. Its summary is an order, such as "create /etc/motd".
func (p *Plan) Add(summary string, run func(context.Context) error) *Step {
	step := &Step{summary: summary, run: run}
	p.steps = append(p.steps, step)
	return step
}

// Include appends the steps of another plan.
func (p *Plan) Include(other *Plan) { p.steps = append(p.steps, other.steps...) }

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.steps) == 0 }

// Reports adds a key to "changes": in a dry run, and in a real one once the step has succeeded.
func (s *Step) Reports(key string, value any) *Step {
	s.reports.Set(key, value)
	return s
}

// ReportsAll is [Step.Reports] for each key of a map, which may be nil.
func (s *Step) ReportsAll(changes *data.Map) *Step {
	for key, value := range changes.All() {
		s.Reports(data.Str(key), value)
	}
	return s
}

// Predicts adds a key to "changes" in a dry run only.
func (s *Step) Predicts(key string, value any) *Step {
	s.predicted.Set(key, value)
	return s
}

// Always declares that the step acts on every run, as running a command does. The second look passes over it.
func (s *Step) Always() *Step {
	s.always = true
	return s
}

// MayRepeat declares a text edit that the user's own pattern can make endless. If the
// second look finds it to do again, the state gets a warning and does not fail.
func (s *Step) MayRepeat() *Step {
	s.mayRepeat = true
	return s
}

// Prepares declares that the step only gets ready for a later one, as a download does. If that fails, nothing has changed.
func (s *Step) Prepares() *Step {
	s.prepares = true
	return s
}

// Result is what came of a plan.
type Result struct {
	Outcome  Outcome
	Changes  *data.Map
	Comment  string
	Warnings []string
	Reacted  bool // see Plan.Reacts
}

// Predict returns what a dry run reports. A step that names no change of its
// own shows as its summary, so that a pending state never looks unchanged.
func (p *Plan) Predict() Result {
	changes := p.Changes.Copy()
	for _, step := range p.steps {
		changes.Update(&step.reports)
		changes.Update(&step.predicted)
	}
	if p.Empty() {
		return p.result(Succeeded, changes, "Already as declared")
	}
	if changes.Len() == 0 {
		changes.Set("pending", summarize(p.steps))
	}
	return p.result(Pending, changes, "Would "+summarize(p.steps))
}

// Apply runs the steps in order, and stops at the first that fails.
func (p *Plan) Apply(ctx context.Context) Result {
	changes := new(data.Map)
	for i, step := range p.steps {
		if err := step.run(ctx); err != nil {
			changes.Update(&p.Changes)
			comment := fmt.Sprintf("Could not %s: %v", step.summary, err)
			if i > 0 {
				comment += "\nAlready done: " + summarize(p.steps[:i])
				if changes.Len() == 0 && slices.ContainsFunc(p.steps[:i], func(s *Step) bool { return !s.prepares }) {
					changes.Set("done", summarize(p.steps[:i]))
				}
			}
			return Result{Outcome: Failed, Changes: changes, Comment: comment, Warnings: p.Warnings}
		}
		changes.Update(&step.reports)
	}
	changes.Update(&p.Changes)
	if p.Empty() {
		return p.result(Succeeded, changes, "Already as declared")
	}
	return p.result(Succeeded, changes, "Done: "+summarize(p.steps))
}

func (p *Plan) result(outcome Outcome, changes *data.Map, comment string) Result {
	if p.Outcome != Derived {
		outcome = p.Outcome
	}
	if p.Comment != "" {
		comment = p.Comment
	}
	return Result{Outcome: outcome, Changes: changes, Comment: comment, Warnings: p.Warnings, Reacted: p.Reacts}
}

func summarize(steps []*Step) string {
	const shown = 8
	var summaries []string
	for _, step := range steps[:min(len(steps), shown)] {
		summaries = append(summaries, step.summary)
	}
	if len(steps) > shown {
		summaries = append(summaries, fmt.Sprintf("and %d more", len(steps)-shown))
	}
	return strings.Join(summaries, "; ")
}

// Do runs the steps for an execution function, which has no result to fill in.
func (p *Plan) Do(ctx context.Context) error {
	if result := p.Apply(ctx); result.Outcome == Failed {
		return errors.New(result.Comment)
	}
	return nil
}
