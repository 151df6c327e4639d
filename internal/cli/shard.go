package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/controller"
)

// schedulers lists the variables by which each tells a job its place among its peers.
var schedulers = []struct {
	index, count string
	first        int
}{
	{"JOB_COMPLETION_INDEX", "", 0}, // a Kubernetes Indexed Job
	{"CI_NODE_INDEX", "CI_NODE_TOTAL", 1},
	{"CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 0},
	{"BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0},
	{"SYSTEM_JOBPOSITIONINPHASE", "SYSTEM_TOTALJOBSINPHASE", 1},
}

func parseShard(text string, getenv func(string) string) (controller.Shard, error) {
	indexText, countText, _ := strings.Cut(text, "/")
	first := 1
	for _, scheduler := range schedulers {
		if indexText == "auto" && getenv(scheduler.index) != "" {
			indexText, first = getenv(scheduler.index), scheduler.first
			if countText == "" {
				countText = getenv(scheduler.count)
			}
		}
	}
	if indexText == "auto" {
		return controller.Shard{}, errors.New("--shard auto: no scheduler has set an index, such as JOB_COMPLETION_INDEX or CI_NODE_INDEX")
	}
	index, indexErr := strconv.Atoi(indexText)
	count, countErr := strconv.Atoi(countText)
	if index += 1 - first; indexErr != nil || countErr != nil || index < 1 || index > count {
		return controller.Shard{}, fmt.Errorf("--shard must be K/N or auto/N, with K from 1 to N, not %s/%s", indexText, countText)
	}
	return controller.Shard{Index: index, Count: count}, nil
}
