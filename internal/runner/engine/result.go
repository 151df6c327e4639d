package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
)

type result struct {
	state.Result
	name        data.Value // if a slot gave it
	excused     bool       // by unless, onlyif or creates
	untriggered bool       // by onchanges or onfail
}

func failure(comment string) result {
	return result{Result: state.Result{Outcome: state.Failed, Comment: comment}}
}

func skipped(reasons ...string) result {
	return result{Result: state.Result{Outcome: state.Succeeded, Comment: "Not run: " + strings.Join(reasons, "; ")}}
}

func joinLines(parts ...string) string {
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n"))
}

// report returns a node's result as Salt lays it out.
func (n *node) report(number int, start time.Time) *data.Map {
	r := &n.result
	name := r.name
	if name == nil {
		name = n.Low.Get("name")
	}
	var outcome data.Value
	if r.Outcome != state.Pending {
		outcome = r.Outcome == state.Succeeded
	}
	report := data.NewMap(
		"name", name, "changes", r.Changes, "result", outcome, "comment", r.Comment,
		"__sls__", n.Low.Get("__sls__"), "__run_num__", number,
		"start_time", start.Format("15:04:05.000000"), "duration", float64(time.Since(start).Microseconds())/1000,
		"__id__", n.id,
	)
	if r.excused {
		report.Set("skip_watch", true)
	}
	if r.untriggered {
		report.Set("__state_ran__", false)
	}
	if n.pin != nil {
		n.reportForecast(report)
	}
	if warnings := n.warningsWith(r.Warnings); warnings != nil {
		report.Set("warnings", warnings)
	}
	return report
}
