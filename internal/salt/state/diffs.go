package state

import (
	"context"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

// What stands in place of a diff that is not shown.
const (
	secretDiff  = "<changed; not shown, as the file holds a secret>"
	privateDiff = "<changed; not shown, as the file is private and comes from the pillar>"
)

// Sensitivity is why a file's diff is not for everyone who sees a run.
type Sensitivity int

const (
	// Ordinary diffs are shown, unless they turn out to hold a secret.
	Ordinary Sensitivity = iota
	// Private files get pillar data, and are closed to other users.
	Private
	// Secret files hold a secret, or their template read one.
	Secret
)

// Shown returns what a state may report of a diff. One that is not ordinary is shown only
// if the declaration itself says show_changes: True, and then masked.
func Shown(ctx context.Context, env *module.Env, diff string, sensitivity Sensitivity) string {
	if !isDiff(diff) {
		return diff
	}
	if env.Secrets.Holds(diff) {
		sensitivity = Secret
	}
	switch asked := asksForDiff(RunningIn(ctx).Chunk); {
	case sensitivity == Secret && asked:
		return env.Secrets.HideInDiff(diff)
	case sensitivity == Secret:
		return secretDiff
	case sensitivity == Private && !asked:
		return privateDiff
	}
	return diff
}

func isDiff(text string) bool {
	return strings.Contains(text, "\n+++ ") && strings.Contains(text, "\n@@ -")
}

func asksForDiff(chunk Chunk) bool {
	var changes, diff bool
	// A value that is no flag asks for nothing.
	_, _ = arg.Decode(&changes, chunk.Low.Get("show_changes")), arg.Decode(&diff, chunk.Low.Get("show_diff"))
	return changes || diff
}

// screen applies [Shown] to every diff in a result, whichever state made it, and masks the rest. The controller
// masks results too, but does not know what a template on this host has made of a secret.
func screen(ctx context.Context, env *module.Env, result Result, sensitivity Sensitivity) Result {
	if env.Secrets.Empty() {
		return result
	}
	var screenDiffs func(changes *data.Map)
	screenDiffs = func(changes *data.Map) {
		for key, value := range changes.All() {
			switch value := value.(type) {
			case string:
				changes.Set(key, Shown(ctx, env, value, sensitivity))
			case *data.Map:
				screenDiffs(value)
			}
		}
	}
	if result.Changes != nil {
		changes := data.Clone(result.Changes)
		screenDiffs(changes)
		result.Changes = env.Secrets.HideIn(changes).(*data.Map)
	}
	result.Comment = env.Secrets.Hide(result.Comment)
	return result
}

// sensitivity goes by the whole of the files that a plan writes, of which a diff shows only some lines.
func (p *Plan) sensitivity(env *module.Env, templateRead bool) Sensitivity {
	if templateRead {
		return Secret
	}
	if p == nil {
		return Ordinary
	}
	for _, step := range p.steps {
		for _, text := range step.texts {
			if env.Secrets.Holds(text) {
				return Secret
			}
		}
	}
	return Ordinary
}

// Rewrites names the whole texts behind a step's diff, which is not shown if one of them holds a secret.
func (s *Step) Rewrites(before, after string) *Step {
	s.texts = append(s.texts, before, after)
	return s
}
