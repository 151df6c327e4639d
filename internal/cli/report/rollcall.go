package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
)

// RollCall writes a short account: how many hosts ended in each way, and which need attention and why.
func RollCall(w io.Writer, run *Run) {
	byStatus := run.idsByStatus()
	var b strings.Builder
	if run.Steps != nil {
		run.callSteps(&b)
	}
	others := len(byStatus[controller.NotTargeted])
	fmt.Fprintf(&b, "%s in %s", output.Count(len(run.Hosts)-others, "host"), brief(run.Duration))
	if run.Shard.Index > 0 {
		fmt.Fprintf(&b, " (shard %d/%d)", run.Shard.Index, run.Shard.Count)
	}
	b.WriteString(run.tally(func(status controller.Status) int { return len(byStatus[status]) }))
	if others > 0 {
		fmt.Fprintf(&b, "; %d more not targeted", others)
	}
	b.WriteByte('\n')
	for _, status := range statuses {
		if needsAttention(status) {
			for _, line := range run.namesByReason(byStatus[status]) {
				fmt.Fprintf(&b, "  %-12s %s\n", status+":", line)
			}
		}
	}
	if missing := run.missing(); missing != "" {
		fmt.Fprintf(&b, "  %-12s %s\n", "missing:", missing)
	}
	fmt.Fprint(w, b.String())
}

// tally returns the counts that are not zero after a colon, or nothing.
func (r *Run) tally(count func(controller.Status) int) string {
	text := ""
	for _, status := range []controller.Status{controller.OK, controller.Changed, controller.Failed, controller.Unreachable, controller.Skipped} {
		if n := count(status); n > 0 {
			text += fmt.Sprintf(", %d %s", n, r.label(status))
		}
	}
	return strings.Replace(text, ",", ":", 1)
}

// namesByReason gives the commonest reasons a line each, and the other hosts one line together.
func (r *Run) namesByReason(ids []string) []string {
	const mostReasons, longestReason = 5, 160
	var reasons []string
	hosts := map[string][]string{}
	for _, id := range ids {
		reason := r.Hosts[id].reason()
		if hosts[reason] == nil {
			reasons = append(reasons, reason)
		}
		hosts[reason] = append(hosts[reason], id)
	}
	slices.SortStableFunc(reasons, func(a, b string) int { return len(hosts[b]) - len(hosts[a]) })
	var lines, rest []string
	for i, reason := range reasons {
		switch {
		case i >= mostReasons || reason == "":
			rest = append(rest, hosts[reason]...)
		default:
			lines = append(lines, nameList(hosts[reason])+": "+runewidth.Truncate(reason, longestReason, "..."))
		}
	}
	if rest != nil {
		lines = append(lines, nameList(rest))
	}
	return lines
}

func nameList(ids []string) string {
	const mostNames = 40
	names := output.Names(ids)
	if len(names) > mostNames {
		return fmt.Sprintf("%s, ... (%d hosts; --report lists them all)", strings.Join(names[:mostNames], ", "), len(ids))
	}
	return strings.Join(names, ", ")
}
