package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// Step is one step of an orchestration, or of another function of --run. What its hosts returned is in [Run.Hosts].
type Step struct {
	ID, Function, Name string
	Status             controller.Status
	Test               bool // it only predicted, in a run that is not dry as a whole
	Comment            string
	Changes            data.Value // on the controller
	Duration           time.Duration
	Hosts              map[string]controller.Status
}

// SetSteps makes the run one of steps. Each host gets its worst status, and the states of all its steps in their order.
// Whether the run succeeded is not for the hosts to say, since a step may allow some to fail.
func (r *Run) SetSteps(steps []saltrun.Step, succeeded bool) {
	r.StepsFailed = !succeeded
	notStarted := map[*Host][]string{}
	for _, s := range steps {
		step := Step{s.ID, s.Function, s.Name, s.Status, s.Dry() && !r.Test, s.Comment, s.Changes, s.Duration, map[string]controller.Status{}}
		for _, result := range s.Hosts {
			if r.Hosts[result.ID] == nil {
				r.Hosts[result.ID] = &Host{Status: controller.NotTargeted}
			}
			h := r.Hosts[result.ID]
			step.Hosts[result.ID], h.Duration = result.Status, h.Duration+result.Duration
			status := result.Status
			if status == controller.Changed && result.Dry && !r.Test {
				status = controller.OK // this run has left it as it was
			}
			if slices.Index(statuses, status) < slices.Index(statuses, h.Status) {
				h.Status = status
			}
			var errs []string
			for _, text := range result.Errors {
				errs = append(errs, s.ID+": "+text)
			}
			if result.Status == controller.Skipped {
				notStarted[h] = append(notStarted[h], errs...)
				continue
			}
			h.Errors = append(h.Errors, errs...)
			h.addReturn(s, result)
		}
		r.Steps = append(r.Steps, step)
	}
	for h, errs := range notStarted {
		if h.Status == controller.Skipped { // else they would stand before the failure that caused them
			h.Errors = errs
		}
	}
}

// addReturn appends a step's states, with the step's id before theirs. Any other result counts as one state.
func (h *Host) addReturn(step saltrun.Step, result controller.Result) {
	all, _ := h.Return.(*data.Map)
	if all == nil {
		all = new(data.Map)
	}
	h.Return = all
	add := func(tag outcome.Tag, ret *data.Map) {
		ret.Update(data.NewMap("__run_num__", all.Len(), "__step__", step.ID))
		for name, n := tag.Name, 2; all.Has(tag.Key()); n++ {
			tag.Name = fmt.Sprintf("%s (%d)", name, n)
		}
		all.Set(tag.Key(), ret)
	}
	states, areStates := outcome.States(result.Value)
	for _, s := range states {
		s.ID = step.ID + " > " + s.ID
		add(s.Tag, s.Return.Copy())
	}
	if areStates {
		return
	}
	ret := data.NewMap("name", step.Name, "result", !result.Failed(), "changes", new(data.Map), "comment", "", "__id__", step.ID,
		"duration", float64(result.Duration.Microseconds())/1000)
	switch {
	case result.Errors != nil:
		ret.Set("comment", strings.Join(result.Errors, "\n"))
		if value := output.Nested(result.Value); result.Value != nil && value != ret.Text("comment") && !slices.Equal(outcome.Texts(result.Value), result.Errors) {
			ret.Set("changes", data.NewMap("ret", result.Value)) // what a failed command has printed
		}
	case result.Status == controller.Changed:
		ret.Set("changes", data.NewMap("ret", result.Value))
	case result.Value != nil:
		ret.Set("comment", output.Nested(result.Value))
	}
	add(outcome.Tag{ID: step.ID, Name: step.Name, Function: step.Function}, ret)
}

// title tells apart the steps that one id makes with names.
func (s Step) title() string {
	if s.Name == "" || strings.HasSuffix(s.ID, s.Name) {
		return printable.Line(s.ID)
	}
	return printable.Line(s.ID + " (" + runewidth.Truncate(s.Name, 60, "...") + ")")
}

// labelIn is [Run.label] for a step, or for one of its hosts.
func (r *Run) labelIn(s Step, status controller.Status) string {
	if s.Test && status == controller.Changed {
		return wouldChange
	}
	return r.label(status)
}

// hostsByStatus says how the step's hosts ended, as in "web2 failed; web1, web3 changed".
func (r *Run) hostsByStatus(s Step) string {
	var parts []string
	all := slices.SortedFunc(maps.Keys(s.Hosts), output.CompareIDs)
	for _, status := range statuses {
		if ids := slices.DeleteFunc(slices.Clone(all), func(id string) bool { return s.Hosts[id] != status }); len(ids) > 0 {
			parts = append(parts, nameList(ids)+" "+r.labelIn(s, status))
		}
	}
	return strings.Join(parts, "; ")
}

// detailOf says in one line how a step's hosts ended, or else why it needs attention.
func (r *Run) detailOf(s Step) string {
	const longestReason = 160
	if s.Status == controller.Skipped || s.Status == controller.Failed && len(s.Hosts) == 0 {
		first, _, _ := strings.Cut(s.Comment, "\n")
		return runewidth.Truncate(printable.Line(first), longestReason, "...")
	}
	return r.hostsByStatus(s)
}

// callSteps is the part of the roll call that has a line for each step.
func (r *Run) callSteps(w io.Writer) {
	counts := map[string]int{}
	for _, s := range r.Steps {
		counts[r.labelIn(s, s.Status)]++
	}
	fmt.Fprintf(w, "%s%s\n", output.Count(len(r.Steps), "step"), tally(counts))
	for _, s := range r.Steps {
		detail := r.detailOf(s)
		if detail != "" {
			detail = ": " + detail
		}
		fmt.Fprintf(w, "  %-13s %s%s\n", r.labelIn(s, s.Status)+":", s.title(), detail)
	}
}

func encodeSteps(steps []Step) *data.List {
	list := new(data.List)
	for _, s := range steps {
		hosts := new(data.Map)
		for _, id := range slices.SortedFunc(maps.Keys(s.Hosts), output.CompareIDs) {
			hosts.Set(id, s.Hosts[id])
		}
		step := data.NewMap("id", s.ID, "function", s.Function, "name", s.Name, "status", s.Status,
			"comment", s.Comment, "changes", s.Changes, "duration", seconds(s.Duration), "hosts", hosts)
		if s.Test {
			step.Set("test", true)
		}
		list.Append(step)
	}
	return list
}

func (f *fields) steps(doc *data.Map) (steps []Step) {
	items, ok := data.Items(doc.Get("steps"))
	f.require(ok && len(items) > 0, doc, "steps")
	status := func(m *data.Map, key string) controller.Status {
		value := controller.Status(field[string](f, m, key))
		f.require(slices.Contains(statuses, value), m, key)
		return value
	}
	for _, item := range items {
		m, _ := item.(*data.Map)
		s := Step{
			ID: field[string](f, m, "id"), Function: field[string](f, m, "function"), Name: m.Text("name"), Status: status(m, "status"),
			Test: m.Get("test") == true, Comment: m.Text("comment"), Changes: m.Get("changes"), Duration: f.duration(m), Hosts: map[string]controller.Status{},
		}
		hosts := field[*data.Map](f, m, "hosts")
		for _, id := range hosts.Keys() {
			s.Hosts[data.Str(id)] = status(hosts, data.Str(id))
		}
		steps = append(steps, s)
	}
	return steps
}

// junitSteps returns a case for each step.
func (r *Run) junitSteps() (cases []junitCase) {
	for _, s := range r.Steps {
		c := junitCase{Name: printable.Line(s.Function) + ": " + s.title(), Time: seconds(s.Duration)}
		detail := strings.TrimSpace(s.Comment + "\n" + r.hostsByStatus(s))
		if data.Truth(s.Changes) {
			detail += "\n" + output.Nested(s.Changes)
		}
		switch s.Status {
		case controller.Failed:
			c.Failure = note(detail)
		case controller.Skipped:
			c.Skipped = note(detail)
		default:
			c.Output = printable.Text(detail)
		}
		cases = append(cases, c)
	}
	return cases
}

// markdownSteps lists the steps. Past a limit it keeps to those that need attention, and then stops.
func (r *Run) markdownSteps(b *strings.Builder) {
	const roomForAll, roomForFailed = 10_000, 20_000
	left := 0
	for i, s := range r.Steps {
		if b.Len() > roomForFailed || b.Len() > roomForAll && s.Status != controller.Failed {
			left++
			continue
		}
		fmt.Fprintf(b, "%d. **%s** %s", i+1, r.labelIn(s, s.Status), codeSpan(s.title()))
		if detail := r.detailOf(s); detail != "" {
			b.WriteString(": " + codeSpan(detail))
		}
		b.WriteString("\n")
	}
	if left > 0 {
		fmt.Fprintf(b, "\n%s did not fit a comment.\n", output.Count(left, "more step"))
	}
	if r.Steps != nil {
		b.WriteString("\n")
	}
}

// stepView is a step on the HTML page.
type stepView struct {
	Step
	Title, Label, Summary string
	Details               []detailView
}

func (r *Run) stepViews() (views []stepView) {
	for _, s := range r.Steps {
		views = append(views, stepView{s, s.title(), r.labelIn(s, s.Status), r.hostsByStatus(s), details(s.Changes)})
	}
	return views
}
