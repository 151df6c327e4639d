package cli

import (
	"slices"

	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site/config"
)

// addComparison gives a job what it needs to be compared with a commit. words are the function's arguments as they were typed.
func (in invocation) addComparison(job *controller.Job, words []string) {
	job.ChangedSince = in.flags.changedSince
	job.LoadConfig = func(move relocate.Move) (*config.Config, error) {
		cfg, _, err := in.loadMovedConfig(move)
		return cfg, err
	}
	if !module.Lookup(job.Function).Is(module.ComparesCommit) {
		return
	}
	// A revision is text, though it may look like a number, as 0123456 and 1.10 do.
	for _, word := range slices.Backward(words) {
		if key, value, isKeyword := saltrun.CutKeyword(word); isKeyword && key == "ref" {
			job.Args.Keywords.Set(key, value)
		} else if !isKeyword && len(job.Args.Positional) > 0 {
			job.Args.Positional[0] = word
		}
	}
}
