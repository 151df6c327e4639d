package report

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/output"
)

// shared lists each difference once, under the wanted hosts that have it. What failed comes first, so that it is the last to be left out.
func (r *Run) shared(wanted func(*Host) bool) []output.Shared {
	byHost := map[string][]output.Difference{}
	for id, host := range r.Hosts {
		if wanted(host) {
			byHost[id] = host.differences()
		}
	}
	groups := output.Share(byHost)
	slices.SortStableFunc(groups, func(a, b output.Shared) int { return rankOf(a) - rankOf(b) })
	return groups
}

func (h *Host) differences() []output.Difference {
	value := h.Return
	if value == nil && h.Errors != nil {
		value = data.From(h.Errors)
	}
	return output.DifferencesOf(value, needsAttention(h.Status))
}

func rankOf(group output.Shared) int {
	if slices.ContainsFunc(group.Differences, isFailure) {
		return 0
	}
	return 1
}

func isFailure(d output.Difference) bool { return strings.HasPrefix(d.Title, "failed") }
