package state

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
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
