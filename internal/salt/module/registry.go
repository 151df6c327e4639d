package module

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/relocate"
)

// Reach says what a function touches, and so where it runs.
type Reach int

const (
	// Pure functions use only their arguments and the Env, and run where they are called.
	Pure Reach = iota
	// ReadsHost functions look at the host and change nothing.
	ReadsHost
	// ChangesHost functions may change the host.
	ChangesHost
	// Fleet functions need the roster or the trees, and run on the controller.
	Fleet
)

// Function is a registered execution function.
type Function struct {
	Name     string
	Reach    Reach
	Defaults any // the argument struct, holding the defaults
	Body     any // the Go function, whose comment documents it

	// Command is set by the controller for a function that only the command line can call.
	Command any
	// Positions is the arguments that can be given by position, if their order is not that of the struct.
	Positions []string

	traits Traits
	call   func(context.Context, *Env, arg.List) (data.Value, error)
}

var functions = make(map[string]*Function, 600) // room for all, as every runner's start fills it

// Register adds a function. A is a struct that package arg can bind, and the
// result is converted by [data.From].
func Register[A, R any](name string, reach Reach, defaults A, body func(context.Context, *Env, A) (R, error), traits ...Traits) *Function {
	return register(name, reach, defaults, body, traits)
}

// register is not generic, since a copy for each function would add a megabyte to the runner.
func register(name string, reach Reach, defaults, body any, traits []Traits) *Function {
	f := &Function{Name: name, Reach: reach, Defaults: defaults, Body: body, traits: unite(traits)}
	f.call = func(ctx context.Context, env *Env, args arg.List) (data.Value, error) {
		bound := reflect.New(reflect.TypeOf(defaults))
		bound.Elem().Set(reflect.ValueOf(defaults))
		warnings, err := f.Bind(bound.Interface(), args)
		if err != nil {
			return nil, err
		}
		unread, err := f.judgeUnread(bound.Interface())
		if err != nil {
			return nil, err
		}
		for _, warning := range append(warnings, unread...) {
			env.Log.Warn(name + ": " + warning)
		}
		results := reflect.ValueOf(body).Call([]reflect.Value{reflect.ValueOf(&ctx).Elem(), reflect.ValueOf(env), bound.Elem()})
		if err, failed := results[1].Interface().(error); failed {
			return nil, err
		}
		return data.From(results[0].Interface()), nil
	}
	return add(f)
}

// ErrNoController is the error of a function that has to ask the controller, where there is none.
var ErrNoController = errors.New("it needs the controller, which is not available here")

// Declare adds a [Fleet] function. The controller binds and runs those itself,
// so body only documents it.
func Declare(name string, defaults, body any, traits ...Traits) *Function {
	call := func(context.Context, *Env, arg.List) (data.Value, error) {
		return nil, ErrNoController
	}
	return add(&Function{Name: name, Reach: Fleet, Defaults: defaults, Body: body, traits: unite(traits), call: call})
}

func add(f *Function) *Function {
	if functions[f.Name] != nil {
		panic("module: " + f.Name + " is registered twice")
	}
	functions[f.Name] = f
	return f
}

// Lookup returns the built-in function of that name, or nil.
func Lookup(name string) *Function { return functions[name] }

// Names returns the names of all built-in functions, sorted.
func Names() []string { return slices.Sorted(maps.Keys(functions)) }

// Family returns the module of a function's name: the cmd of cmd.run.
func Family(function string) string {
	family, _, _ := strings.Cut(function, ".")
	return family
}

// Unknown returns the error for a function that does not exist.
func Unknown(name string) error {
	return fmt.Errorf("there is no function %q%s", name, diag.Suggest(name, Names()))
}

// Missing is [Unknown], with a word on borrowing.
func (e *Env) Missing(name string) error { return fmt.Errorf("%w%s", Unknown(name), e.BorrowHint()) }

// TakenOver reports whether Salt's function gets a call, since the built-in one refuses the arguments.
func (e *Env) TakenOver(name string, args arg.List) bool {
	return e.Borrows() && Lookup(name) != nil && e.Custom.(Borrower).TakesOver(Lookup(name), args)
}

// Claimed reports whether the tree's own modules, or those borrowed from Salt, may have the function.
func (e *Env) Claimed(name string) bool { return e.Custom != nil && e.Custom.Claims(name) }

// Has reports whether Call knows the function.
func (e *Env) Has(ctx context.Context, name string) bool {
	return Lookup(name) != nil || e.Claimed(name) && e.Custom.Has(ctx, e, name)
}

// Call runs a function by name, in the process where it belongs.
func (e *Env) Call(ctx context.Context, name string, args arg.List) (data.Value, error) {
	f, claimed := Lookup(name), e.Claimed(name) || e.TakenOver(name, args)
	if e.Host == nil && (claimed || f != nil && (f.Reach == ReadsHost || f.Reach == ChangesHost)) {
		args = relocate.Of(e.Opts).Args(args) // a pillar file may read the controller's own copy of the tree
	}
	switch {
	case f == nil && !claimed:
		return nil, e.Missing(name)
	case (claimed || f.Reach == ReadsHost || f.Reach == ChangesHost) && e.Host != nil:
		return e.Host(ctx, name, args)
	case claimed:
		if result, handled, err := e.Custom.Call(ctx, e, name, args); handled {
			return result, naming(name, err)
		}
	}
	if f.Is(ReadsStore) {
		return e.readStore(ctx, name, args)
	}
	if f.Reach == Fleet && e.Controller != nil {
		return e.Controller(ctx, name, args)
	}
	result, err := f.call(ctx, e, args)
	return result, naming(name, err)
}

func naming(function string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", function, err)
}
