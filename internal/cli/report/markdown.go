package report

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/printable"
)

const (
	// largestComment is in bytes, and leaves a workflow room for a line of its own below GitHub's 65,536 characters.
	largestComment = 65_000
	longestLine    = 500
	// A difference is left out sooner than cut shorter than this.
	shortestDifference = 600
)

// encodeMarkdown writes a pull-request comment. All that comes from a host or a tree is in code spans and fences, where it stays text.
func encodeMarkdown(r *Run) ([]byte, error) {
	groups, head := r.shared(func(*Host) bool { return true }), r.markdownSummary()
	for most := largestComment; ; most = most * 3 / 4 {
		body, whole := markdownBody(groups, max(most, shortestDifference), largestComment-len(head))
		if whole || most <= shortestDifference {
			return []byte(head + body), nil
		}
	}
}

func (r *Run) markdownSummary() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s", codeSpan(r.command()))
	if r.Target != "" {
		fmt.Fprintf(&b, " on %s", codeSpan(r.Target))
	}
	if r.Test {
		b.WriteString(" (dry run)")
	}
	b.WriteString("\n\n")
	r.markdownSteps(&b)
	byStatus := r.idsByStatus()
	for _, status := range statuses {
		if ids := byStatus[status]; len(ids) > 0 && status != controller.NotTargeted {
			fmt.Fprintf(&b, "- **%d %s**: %s\n", len(ids), r.label(status), hostSpans(ids))
		}
	}
	if len(byStatus[controller.NotTargeted]) == len(r.Hosts) {
		b.WriteString("- No host was targeted.\n")
	}
	if missing := r.missing(); missing != "" {
		fmt.Fprintf(&b, "- **Missing**: %s\n", clipped(missing))
	}
	r.markdownCommits(&b)
	return b.String()
}

// markdownBody gives no difference more than most bytes, and reports whether all of them fit the room.
func markdownBody(groups []output.Shared, most, room int) (body string, whole bool) {
	const roomForTheEnd = 200
	var b strings.Builder
	left, cut := 0, false
	for _, group := range groups {
		heading := fmt.Sprintf("\n### %s\n\n%s\n", output.Count(len(group.Hosts), "host"), hostSpans(group.Hosts))
		for _, difference := range group.Differences {
			if left > 0 {
				left++
				continue
			}
			text, short := markdownDifference(difference, most)
			if b.Len()+len(heading)+len(text) > room-roomForTheEnd {
				left++
				continue
			}
			b.WriteString(heading + text)
			heading, cut = "", cut || short
		}
	}
	switch {
	case left > 0:
		fmt.Fprintf(&b, "\n**%d more did not fit a comment.** The run's output and a JSON report have all differences.\n", left)
	case cut:
		b.WriteString("\n**Some differences were cut to fit a comment.** The run's output and a JSON report have them whole.\n")
	}
	return b.String(), left == 0
}

func markdownDifference(difference output.Difference, most int) (text string, cut bool) {
	text = "\n" + codeSpan(difference.Title) + "\n"
	lines := difference.Lines()
	if lines == nil {
		return text, false
	}
	var shown strings.Builder
	for i, line := range lines {
		if len(line) > most-shown.Len() {
			if i == 0 {
				i++
				shown.WriteString(clipped(line) + "\n")
			}
			fmt.Fprintf(&shown, "@@ cut here, before %s @@\n", output.Count(len(lines)-i, "more line"))
			cut = true
			break
		}
		shown.WriteString(line + "\n")
	}
	fence := strings.Repeat("`", max(3, longestBackticks(shown.String())+1))
	return text + "\n" + fence + "diff\n" + shown.String() + fence + "\n", cut
}

func hostSpans(ids []string) string {
	const mostBytes = 1500
	var spans []string
	size := 0
	for _, name := range output.Names(ids) {
		if size > mostBytes {
			return strings.Join(spans, ", ") + " and more"
		}
		spans = append(spans, codeSpan(name))
		size += len(spans[len(spans)-1])
	}
	return strings.Join(spans, ", ")
}

// codeSpan returns Markdown that shows a text as it is, on one line.
func codeSpan(text string) string {
	text = clipped(printable.Line(text))
	ticks := strings.Repeat("`", longestBackticks(text)+1)
	if len(ticks) > 1 || strings.TrimSpace(text) == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func clipped(line string) string {
	if len(line) <= longestLine {
		return line
	}
	return strings.ToValidUTF8(line[:longestLine], "") + "..."
}

func longestBackticks(text string) (longest int) {
	for _, run := range strings.FieldsFunc(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}
