// Package state is the shape of every state function, and their registry.
//
// A state is a struct of arguments (see package arg) whose Plan method reads
// the host and returns the steps that would bring it into line. A dry run is
// the same call without running the steps. After a real run the state is planned
// again, and fails if steps are left: see [Step.Always], [Step.MayRepeat] and [Once].
package state

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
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

// Function is a registered state function.
type Function struct {
	Name     string
	Defaults State // the argument struct, holding the defaults
	Borrowed bool  // it is Salt's, and not registered

	traits Traits
}

var functions = make(map[string]*Function, 200) // room for all, as every runner's start fills it

// Register adds a state function. The struct's field values are its defaults.
func Register(name string, defaults State, traits ...Traits) {
	if functions[name] != nil {
		panic("state: " + name + " is registered twice")
	}
	functions[name] = &Function{Name: name, Defaults: defaults}
	for _, trait := range traits {
		functions[name].traits |= trait
	}
}

// Lookup returns the built-in state function of that name, or nil.
func Lookup(name string) *Function { return functions[name] }

// Extension is a [module.Extension] that also has state functions.
type Extension interface {
	State(name string) *Function
	// Substitute returns Salt's function, if that takes arguments which the built-in one refuses, or nil.
	Substitute(builtin *Function, args *data.Map) *Function
}

// Find returns the tree's own state function of that name, else the built-in one, else Salt's, else nil.
func Find(env *module.Env, name string) *Function {
	builtin := Lookup(name)
	if builtin.Is(Orchestrates) {
		if env.Orchestrates {
			return builtin
		}
		builtin = nil
	}
	if custom, ok := env.Custom.(Extension); ok {
		if function := custom.State(name); function != nil {
			return function
		}
	}
	return builtin
}

// Substitute returns the function that is to get these arguments: the given one, or Salt's of its name.
func Substitute(env *module.Env, function *Function, args *data.Map) *Function {
	if custom, ok := env.Custom.(Extension); ok {
		return cmp.Or(custom.Substitute(function, args), function)
	}
	return function
}

// Missing is [Unknown], with a word on borrowing.
func Missing(env *module.Env, name string) error {
	if Lookup(name).Is(Orchestrates) {
		return fmt.Errorf("%s is a step of an orchestration, which xssh --run state.orchestrate runs", name)
	}
	return fmt.Errorf("%w%s", Unknown(name), env.BorrowHint())
}

// Names returns the names of all built-in state functions, sorted.
func Names() []string { return slices.Sorted(maps.Keys(functions)) }

// Unknown returns the error for a state function that does not exist.
func Unknown(name string) error {
	return fmt.Errorf("xssh has no state function %q%s", name, diag.Suggest(name, Names()))
}

// Spec describes the function's arguments.
func (f *Function) Spec() *arg.Spec { return arg.SpecOf(reflect.TypeOf(f.Defaults)) }

// Bind returns the state with these arguments, validated. An argument that is null keeps its default.
func (f *Function) Bind(args *data.Map) (s State, warnings []string, err error) {
	bound := reflect.New(reflect.TypeOf(f.Defaults))
	bound.Elem().Set(reflect.ValueOf(f.Defaults))
	warnings, err = arg.Bind(bound.Interface(), arg.List{Keywords: args, NullIsDefault: true})
	if validator, ok := bound.Interface().(Validator); ok && err == nil {
		err = validator.Validate()
	}
	if warner, ok := bound.Interface().(Warner); ok {
		warnings = append(warnings, warner.Warnings()...)
	}
	return bound.Elem().Interface().(State), warnings, err
}
