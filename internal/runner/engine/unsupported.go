package engine

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/salt/state"
)

// refuseUnsupported finds what a state asks for and xssh lacks, which would otherwise
// show only once earlier states had changed the host. The arguments may still hold slots.
func (n *node) refuseUnsupported(env *module.Env, s state.State) {
	var more []string
	if sourcer, ok := s.(state.Sourcer); ok {
		for _, source := range sourcer.Sources() {
			more = append(more, source.URLs...)
		}
	}
	n.fault(checkSupport(env, reflect.ValueOf(s), more))
	if caller, ok := s.(state.Caller); ok {
		for _, call := range caller.Calls() {
			n.checkCall(env, call)
		}
	}
}

// urlArguments may hold the URL of a file to fetch, in whatever state or function.
var urlArguments = []string{"key_url", "path", "source_hash"}

var (
	engineType, sourcesType = reflect.TypeFor[fetch.Engine](), reflect.TypeFor[fetch.List]()
	checkedFields           memo.Table
)

// fieldsToCheck returns the indexes of the arguments that hold a template engine or URLs.
func fieldsToCheck(arguments reflect.Type) [][]int {
	indexes, _ := memo.Get(&checkedFields, arguments, func() (indexes [][]int, _ error) {
		for _, param := range arg.SpecOf(arguments).Params {
			if t := param.Field.Type; t == engineType || t == sourcesType || t.Kind() == reflect.String && slices.Contains(urlArguments, param.Name) {
				indexes = append(indexes, param.Field.Index)
			}
		}
		return indexes, nil
	})
	return indexes
}

// checkSupport looks through bound arguments for template engines and URLs.
func checkSupport(env *module.Env, bound reflect.Value, urls []string) error {
	var errs []error
	for _, index := range fieldsToCheck(bound.Type()) {
		switch field := bound.FieldByIndex(index); field.Type() {
		case engineType:
			if engine := field.String(); engine != "" && !isSlot(engine) {
				errs = append(errs, render.CheckEngine(env, engine))
			}
		case sourcesType:
			for _, candidate := range field.Interface().(fetch.List) {
				urls = append(urls, candidate.URL, candidate.Hash)
			}
		default:
			urls = append(urls, field.String())
		}
	}
	slices.Sort(urls)
	for _, url := range slices.Compact(urls) {
		if !isSlot(url) {
			errs = append(errs, fetch.CheckScheme(url))
		}
	}
	return errors.Join(errs...)
}

// checkCall checks a call that a state, a condition or a slot will make on the host.
func (n *node) checkCall(env *module.Env, call state.Call) {
	function := module.Lookup(call.Function)
	n.calls = append(n.calls, call)
	switch {
	case isSlot(call.Function):
	case env.Claimed(call.Function) || env.TakenOver(call.Function, call.Args):
		// It may load only once an earlier state has installed what it needs.
		n.claimed = append(n.claimed, call.Function)
		if host, ok := env.Custom.(*plugin.Host); ok {
			for _, err := range diag.Split(host.CheckCall(call.Function, call.Args.Keywords)) {
				n.fault(fmt.Errorf("%s: %w", call.Function, err))
			}
		}
	case function == nil:
		n.fault(env.Missing(call.Function))
	case function.Reach == module.Fleet && !function.Is(module.HostMayCall):
		n.fault(OnlyOnController(call.Function))
	default:
		for _, err := range diag.Split(checkArguments(env, function, call.Args)) {
			n.fault(fmt.Errorf("%s: %w", call.Function, err))
		}
	}
}

func checkArguments(env *module.Env, function *module.Function, args arg.List) error {
	if err := function.RefuseDryRun(args.Keywords); err != nil {
		return err
	}
	bound := reflect.New(reflect.TypeOf(function.Defaults))
	if hasSlots(args) {
		_, err := arg.CheckNames(bound.Interface(), args.Keywords)
		return err
	}
	_, err := function.Bind(bound.Interface(), args)
	return errors.Join(err, checkSupport(env, bound.Elem(), nil))
}
