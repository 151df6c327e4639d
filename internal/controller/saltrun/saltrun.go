// Package saltrun is the functions of xssh --run, which run on the controller as those of salt-run do on a master.
// Salt calls them runners, but in xssh the runner is the program on a host.
//
// A package adds a function by calling [Register] from init.
package saltrun

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
)

// Env is what a function works with. A copy shares all but its plain fields.
type Env struct {
	Config *config.Config
	Log    *slog.Logger
	// Site and Fleet are nil when the command line calls a [ConfigOnly] function.
	Site  *site.Site
	Fleet *Fleet
	// Journal takes the steps of a function that works on hosts.
	Journal *Journal
	// Within is the ids of the steps that have led to this call, the outermost first.
	Within []string
	// Dry says that the step which calls a [Predicts] function is part of a dry run.
	Dry bool
	// Offline says that no host may be connected to.
	Offline bool
	// Strict makes the warnings of a [ReportsWarnings] function fail it.
	Strict bool
	// Abort, once closed after the context has ended, also ends the states under way.
	Abort <-chan struct{}
}

// Traits is what a function declares about itself, so that no caller need know its name.
type Traits uint

const (
	// ConfigOnly functions run without the trees being opened, and so also while those are broken.
	ConfigOnly Traits = 1 << iota
	// Offline functions connect to no host.
	Offline
	// ShowsSecrets functions print what the user asked to see unmasked, as pillar.items does. Reports still mask it.
	ShowsSecrets
	// Predicts functions honour Env.Dry, so a dry run calls them.
	Predicts
	// RunsStates functions return Salt's document of an orchestration: data, outputter and retcode.
	RunsStates
	// CallsHosts functions run any function on hosts, and so may apply states.
	CallsHosts
	// ReportsWarnings functions list warnings in their result, and take --strict.
	ReportsWarnings
	// ShowsPastRun functions find a run of the history, which the command line prints and reports in place of their value.
	ShowsPastRun
)

// Function is a function of --run.
type Function struct {
	Name     string
	Defaults any // the argument struct; nil for one of the tree's own
	Body     any // the Go function, whose comment is the help

	traits Traits
	bind   func(arg.List) (Call, error)
}

// Call is a function with its arguments bound. It returns a value together with [ErrFailed] if the value tells of a failure.
type Call func(context.Context, *Env) (data.Value, error)

// ErrFailed is a failure that the function's value explains.
var ErrFailed = errors.New("it reported a failure")

// UsageError is a fault in the call, the config or the roster, which a function has met before it did anything. It is exit status 2.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }

var functions = map[string]*Function{}

// Register adds a function. A is a struct that package arg can bind, and may have a method Validate() error.
// A fault in the arguments is exit status 2, and an error from body is 20.
func Register[A any](name string, defaults A, body func(context.Context, *Env, A) (data.Value, error), traits ...Traits) {
	if functions[name] != nil {
		panic("saltrun: " + name + " is registered twice")
	}
	f := &Function{Name: name, Defaults: defaults, Body: body}
	for _, trait := range traits {
		f.traits |= trait
	}
	f.bind = func(args arg.List) (Call, error) {
		bound := defaults
		_, err := arg.Bind(&bound, args)
		if validator, ok := any(bound).(interface{ Validate() error }); ok && err == nil {
			err = validator.Validate()
		}
		return func(ctx context.Context, env *Env) (data.Value, error) { return body(ctx, env, bound) }, err
	}
	functions[name] = f
}

// Lookup returns the built-in function of that name, or nil.
func Lookup(name string) *Function { return functions[name] }

// Names returns the names of the built-in functions, sorted.
func Names() []string { return slices.Sorted(maps.Keys(functions)) }

// Is reports whether there is such a function, and it has the trait.
func (f *Function) Is(trait Traits) bool { return f != nil && f.traits&trait != 0 }

// Spec describes the arguments of a built-in function.
func (f *Function) Spec() *arg.Spec { return arg.SpecOf(reflect.TypeOf(f.Defaults)) }

// Bind checks the arguments, and runs nothing.
func (f *Function) Bind(args arg.List) (Call, error) {
	call, err := f.bind(args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return call, nil
}

// Find returns the function of that name: one in the tree's _runners, or else the built-in one.
func (e *Env) Find(name string) (*Function, error) {
	builtin := Lookup(name)
	switch {
	case builtin.Is(ConfigOnly):
	case module.Family(name) != name && e.Site.Plugins.Offers(plugin.Runners, name):
		return custom(e.Site.Plugins, name), nil
	case builtin == nil:
		return nil, unknown(name)
	}
	return builtin, nil
}

func unknown(name string) error {
	hint := diag.Suggest(name, Names())
	if module.Lookup(name) != nil {
		hint = fmt.Sprintf(": it is a function of hosts, as in: xssh '*' %s", name)
	}
	return fmt.Errorf("there is no runner function %q, built in or in salt://_runners%s", name, hint)
}
