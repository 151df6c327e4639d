package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/report"
)

// eachFaultOnce returns the results with every fault under the first host that
// has it, naming the others. Those refer to the first.
func eachFaultOnce(results []controller.Result) []controller.Result {
	hostsOf := map[string][]string{}
	for _, result := range results {
		for _, fault := range slices.Compact(slices.Sorted(slices.Values(result.Errors))) {
			hostsOf[fault] = append(hostsOf[fault], result.ID)
		}
	}
	results = slices.Clone(results)
	for i, result := range results {
		if result.Status != report.Failed {
			continue
		}
		var lines, listedUnder []string
		for j, fault := range result.Errors {
			switch hosts := hostsOf[fault]; {
			case slices.Contains(result.Errors[:j], fault):
			case len(hosts) == 1:
				lines = append(lines, fault)
			case hosts[0] == result.ID:
				lines = append(lines, fmt.Sprintf("%s\n(also on %s)", fault, someOf(hosts[1:])))
			case !slices.Contains(listedUnder, hosts[0]):
				listedUnder = append(listedUnder, hosts[0])
			}
		}
		if listedUnder != nil {
			lines = append(lines, "shares faults that are listed under "+someOf(listedUnder))
		}
		results[i].Value = data.From(lines)
	}
	return results
}

func someOf(ids []string) string {
	const shown = 5
	if len(ids) <= shown {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:shown], ", "), len(ids)-shown)
}
