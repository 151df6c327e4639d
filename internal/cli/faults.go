package cli

import (
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
)

// eachFaultOnce returns the results with every fault under the first host that
// has it, naming the others. Those refer to the first.
func eachFaultOnce(results []controller.Result) []controller.Result {
	const mostNamed = 5
	hostsOf := map[string][]string{}
	for _, result := range results {
		for _, fault := range slices.Compact(slices.Sorted(slices.Values(result.Errors))) {
			hostsOf[fault] = append(hostsOf[fault], result.ID)
		}
	}
	results = slices.Clone(results)
	for i, result := range results {
		if result.Status != controller.Failed {
			continue
		}
		var lines, listedUnder []string
		for j, fault := range result.Errors {
			switch hosts := hostsOf[fault]; {
			case slices.Contains(result.Errors[:j], fault):
			case len(hosts) == 1:
				lines = append(lines, fault)
			case hosts[0] == result.ID:
				lines = append(lines, fmt.Sprintf("%s\n(also on %s)", fault, output.FirstFew(hosts[1:], mostNamed)))
			case !slices.Contains(listedUnder, hosts[0]):
				listedUnder = append(listedUnder, hosts[0])
			}
		}
		if listedUnder != nil {
			lines = append(lines, "it has the same faults as are listed under "+output.FirstFew(listedUnder, mostNamed))
		}
		results[i].Value = data.From(lines)
	}
	return results
}
