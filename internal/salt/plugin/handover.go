package plugin

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func bind(defaults any, args arg.List) error {
	into := reflect.New(reflect.TypeOf(defaults))
	into.Elem().Set(reflect.ValueOf(defaults))
	_, err := arg.Bind(into.Interface(), args)
	return err
}

// handsOver reports whether a built-in refuses arguments that Salt's function
// of its name takes, and finds no fault with the others.
func (h *Host) handsOver(kind Kind, name string, defaults any, args arg.List) bool {
	if h.loan == nil || args.Keywords.Len() == 0 || h.Offers(kind, name) || bind(defaults, args) == nil {
		return false
	}
	s, err := h.loan.find(kind, name)
	if s == nil {
		return err != nil
	}
	spec, all := arg.SpecOf(reflect.TypeOf(defaults)), args.Keywords
	known := slices.Concat(s.params, spec.Unsupported, fromEngine, state.Requisites)
	for _, param := range spec.Params {
		known = append(append(known, param.Name), param.Aliases...)
	}
	args.Keywords = new(data.Map)
	for key, value := range all.All() {
		word := data.Str(key)
		read := s.reads(word) || s.open && slices.Contains(spec.Unsupported, word)
		// Salt's state also takes what its **kwargs swallows, which earns a warning, unless it looks like a misspelling.
		read = read || s.open && kind == States && diag.Suggest(word, known) == ""
		if spec.Takes(word) || !read {
			args.Keywords.Set(key, value)
		}
	}
	return bind(defaults, args) == nil
}

// TakesOver implements [module.Borrower].
func (h *Host) TakesOver(builtin *module.Function, args arg.List) bool {
	return builtin.Reach != module.Fleet && h.handsOver(Modules, builtin.Name, builtin.Defaults, args)
}

// Substitute implements [state.Extension].
func (h *Host) Substitute(builtin *state.Function, args *data.Map) *state.Function {
	if h.loan == nil || builtin != state.Lookup(builtin.Name) {
		return nil
	}
	if !h.handsOver(States, builtin.Name, builtin.Defaults, arg.List{Keywords: args, NullIsDefault: true}) {
		// It may also refuse the value of an argument that it has.
		_, _, err := builtin.Bind(args)
		if err == nil || slices.ContainsFunc(diag.Split(err), func(err error) bool { return !errors.Is(err, errors.ErrUnsupported) }) {
			return nil
		}
	}
	return h.borrowedState(builtin.Name)
}

func (s *signature) reads(word string) bool {
	return slices.Contains(s.params, word) || s.open && slices.Contains(s.keywords, word)
}

// SaltReads reports whether Salt's function of that name is known to read an argument.
func (h *Host) SaltReads(kind Kind, function, argument string) bool {
	s, _ := h.loan.find(kind, function) // a use of the function reports it
	return s != nil && s.reads(argument)
}

func (s *signature) mentions(word string) bool {
	_, found := slices.BinarySearch(s.words, word)
	return found
}

// fromEngine is what a state function may get although it is not among its own arguments.
var fromEngine = []string{"name", "saltenv", "state", "fun", "order", "test", "runas", "umask", "creates", "onlyif", "unless", "retry", "parallel"}

func (s *signature) checkName(word string) error {
	if slices.Contains(s.params, word) || s.open && (s.mentions(word) || diag.Slip(word, s.params) == "") {
		return nil
	}
	return fmt.Errorf("unknown argument %q%s", word, diag.Suggest(word, s.params))
}

// check finds, before anything runs, the arguments that Salt's state would refuse, and the slips that its **kwargs would swallow.
func (s *signature) check(args *data.Map) error {
	var errs []error
	for _, key := range args.Keys() {
		errs = append(errs, s.checkName(data.Str(key)))
	}
	for _, name := range s.required {
		if !args.Has(name) && !slices.Contains(fromEngine, name) {
			errs = append(errs, fmt.Errorf("the argument %q is required", name))
		}
	}
	return errors.Join(errs...)
}

// CheckCall refuses the keywords that Salt's function would swallow to the user's cost: a slip, or a dry run that it does not have.
func (h *Host) CheckCall(function string, keywords *data.Map) error {
	if h.Offers(Modules, function) {
		return nil
	}
	s, err := h.loan.find(Modules, function)
	if s == nil {
		return err
	}
	var errs []error
	for key, value := range keywords.All() {
		switch word := data.Str(key); {
		case slices.Contains(s.params, word):
		case module.AsksForDryRun(word, value):
			errs = append(errs, module.NoDryRun(word))
		default:
			errs = append(errs, s.checkName(word))
		}
	}
	return errors.Join(errs...)
}

// Warnings names the arguments that **kwargs would most likely swallow. Those of a template are its variables.
func (s customState) Warnings() (warnings []string) {
	if s.signature == nil || !s.signature.open || data.Truth(s.Arguments.Get("template")) {
		return nil
	}
	for _, key := range s.Arguments.Keys() {
		word := data.Str(key)
		used := s.signature.mentions(word)
		if builtin := state.Lookup(s.function); builtin != nil {
			used = builtin.Spec().Knows(word) || s.signature.reads(word)
		}
		if !used && diag.Slip(word, s.signature.params) == "" {
			warnings = append(warnings, fmt.Sprintf("Salt's %s does not name the argument %q, which may have no effect%s", s.function, word, diag.Suggest(word, s.signature.params)))
		}
	}
	return warnings
}
