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
	counts := map[string]int{}
	for status, ids := range byStatus {
		counts[run.label(status)] = len(ids)
	}
	b.WriteString(tally(counts))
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

// tally returns, after a colon, the counts by label that are not zero, or nothing.
func tally(counts map[string]int) string {
	text := ""
	for _, label := range []string{"ok", "changed", wouldChange, different, "failed", "unreachable", "skipped"} {
		if counts[label] > 0 {
			text += fmt.Sprintf(", %d %s", counts[label], label)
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
