package runner

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("state.running", module.ReadsHost, runningArgs{}, running, module.NoPillar, module.Volatile)
}

type runningArgs struct {
	Concurrent bool `arg:"concurrent"` // Report none.
}

// running describes the other state run that holds this host's run lock, in a list that is empty if there is none.
func running(_ context.Context, env *module.Env, a runningArgs) ([]string, error) {
	runs := []string{}
	if a.Concurrent {
		return runs, nil
	}
	dir := optionsOf(env).LockDir
	for _, path := range lockPaths(dir, scopeOf(env)) {
		text, held := peekAtLock(path)
		who, rest, _ := strings.Cut(text, "\n")
		where, _, _ := strings.Cut(rest, "\n")
		if held && !strings.HasPrefix(where, fmt.Sprintf("process %d ", os.Getpid())) {
			runs = append(runs, fmt.Sprintf("states are running for %s (%s)", who, where))
		}
	}
	return runs, nil
}
