package cli

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
)

// keep remembers a warning for a check's results. One with no host concerns them all.
func (s *logSink) keep(host, message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept != nil && !slices.Contains(s.kept[host], message) {
		s.kept[host] = append(s.kept[host], message)
	}
}

// settleWarnings prints the warnings of a check's results, and adds to those the ones that were logged.
// With strict they become errors.
func (s *logSink) settleWarnings(results []controller.Result, strict bool) {
	if !strict {
		s.printEachOnce(results)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range results {
		result := &results[i]
		result.Warnings = slices.Concat(s.kept[""], s.kept[result.ID], result.Warnings)
		for j, warning := range result.Warnings {
			result.Warnings[j] = s.secrets.Hide(warning)
		}
		summary, passed := result.Value.(*data.Map)
		switch {
		case len(result.Warnings) == 0:
		case strict && (passed || result.Status == controller.Failed):
			for _, warning := range result.Warnings {
				result.Errors = append(result.Errors, "warning: "+warning)
			}
			result.Status, result.Value = controller.Failed, data.From(result.Errors)
		case passed:
			summary.Set("warnings", result.Warnings)
		}
	}
}

func (s *logSink) printEachOnce(results []controller.Result) {
	const mostNamed = 5
	var inOrder []string
	hostsOf := map[string][]string{}
	for _, result := range results {
		for _, warning := range result.Warnings {
			if hostsOf[warning] == nil {
				inOrder = append(inOrder, warning)
			}
			hostsOf[warning] = append(hostsOf[warning], result.ID)
		}
	}
	for _, warning := range inOrder {
		hosts := output.FirstFew(slices.Compact(hostsOf[warning]), mostNamed)
		s.write(slog.LevelWarn, fmt.Sprintf("warning: %s: %s", hosts, strings.TrimSpace(warning)))
	}
}
