// Package state is the shape of every state function, and their registry.
//
// A state is a struct of arguments (see package arg) whose Plan method reads
// the host and returns the steps that would bring it into line. A dry run is
// the same call without running the steps. After a real run the state is planned
// again, and fails if steps are left: see [Step.Always], [Step.MayRepeat] and [Once].
package state

import (
	"context"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

// State is one declaration with its arguments bound.
type State interface {
	// Plan changes nothing. An error fails the state, with the error as its comment.
	Plan(ctx context.Context, env *module.Env) (*Plan, error)
}

// Validator is a state with rules across its arguments. Validate needs no
// host: it runs before the first state does, and in an offline check.
type Validator interface {
	Validate() error
}

// Prechecker is a state with rules that need no host and that, as in Salt, fail
// only this state, once it is reached. An offline check reports them too.
type Prechecker interface {
	Precheck() error
}

// Editor is a state that reads files and writes them back. States that edit one path take turns, also under parallel.
type Editor interface {
	Edits(env *module.Env) (paths []string)
}

// Warner is a state that takes arguments which it may not use, and says so.
type Warner interface {
	Warnings() []string
}

// Watcher is a state that reacts when a state that it watches or listens to has changed.
type Watcher interface {
	OnWatch(ctx context.Context, env *module.Env) (*Plan, error)
}

// Sourcer is a state that reads files, which are packed for it, and which an offline check can look for.
type Sourcer interface {
	Sources() []Source
}

// Source is one input of a state: the first of URLs that exists.
type Source struct {
	URLs   []string
	Folder bool
	Use    Use
}

// Use is what a state does with a source, which says how much of it to send ahead.
type Use int

const (
	// Read sources are needed whole on every run.
	Read Use = iota
	// Compared sources are needed only if the host's copy has another hash.
	Compared
	// Template sources are rendered, and need what they import.
	Template
)

// Caller is a state that calls execution functions by name, which must exist before the run starts.
type Caller interface {
	Calls() []Call
}

// Call is one call of an execution function.
type Call struct {
	Function string
	Args     arg.List
}
