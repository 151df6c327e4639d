package state

import (
	"context"
	"strings"

	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

// WriteFile adds a step that replaces a file's text, unless it is unchanged. A
// dry run shows the diff. The step is returned either way, for [Step.Reports].
func (p *Plan) WriteFile(path, before, after string, options atomicfile.Options) *Step {
	if before == after {
		return new(Step)
	}
	key := "diff"
	for _, step := range p.steps {
		if step.predicted.Has(key) {
			key = "diff of " + path
		}
	}
	options.KeepLinks = true
	return p.Add("write "+path, func(context.Context) error {
		return atomicfile.Write(path, strings.NewReader(after), options)
	}).Predicts(key, textdiff.Unified(before, after))
}
