package state

import (
	"context"
	"strings"

	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// WriteFile adds a step that sets a file's text, unless it is unchanged. The file keeps its inode.
// A dry run shows the diff. The step is returned either way, for [Step.Reports].
func (p *Plan) WriteFile(path, before, after string, options atomicfile.Options) *Step {
	p.FinishWrite(path)
	if before == after {
		return new(Step)
	}
	key := "diff"
	for _, step := range p.steps {
		if step.predicted.Has(key) {
			key = "diff of " + path
		}
	}
	options.InPlace = true
	return p.Add("write "+path, func(ctx context.Context) error {
		return hostfs.Write(ctx, path, strings.NewReader(after), options)
	}).Rewrites(before, after).Predicts(key, textdiff.Unified(before, after))
}

// FinishWrite adds a step that completes a killed run's write of a file, if there
// is one. That run reported no change, so this one does, for the states that watch.
func (p *Plan) FinishWrite(path string) {
	if atomicfile.Interrupted(path) {
		p.Add("complete the interrupted write of "+path, func(context.Context) error {
			return atomicfile.Finish(path)
		}).Reports("completed", path)
	}
}

// FinishWrites completes all the writes that killed runs have left, so that no state or
// command reads half a file. It is for the start of a state run. A dry run only warns of them.
func FinishWrites(env *module.Env) {
	notes, err := atomicfile.Recover(env.Test)
	for _, note := range notes {
		env.Log.Warn(note)
	}
	// The run goes on, since it may be the one that frees the disk. A state for that file fails.
	if err != nil {
		env.Log.Error(err.Error())
	}
}
