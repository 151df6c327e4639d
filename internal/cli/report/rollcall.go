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
	var counts []string
	for _, status := range []controller.Status{controller.OK, controller.Changed, controller.Failed, controller.Unreachable, controller.Skipped} {
		if n := len(byStatus[status]); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, run.label(status)))
		}
	}
	var b strings.Builder
	others := len(byStatus[controller.NotTargeted])
	fmt.Fprintf(&b, "%s in %s", output.Count(len(run.Hosts)-others, "host"), brief(run.Duration))
	if run.Shard.Index > 0 {
		fmt.Fprintf(&b, " (shard %d/%d)", run.Shard.Index, run.Shard.Count)
	}
	if counts != nil {
		b.WriteString(": " + strings.Join(counts, ", "))
	}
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
