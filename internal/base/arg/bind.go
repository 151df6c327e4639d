package arg

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// List is the arguments of one call.
type List struct {
	Positional []data.Value
	Keywords   *data.Map // may be nil
	// NullIsDefault makes a null leave any optional field as it is, where some types would read it as false or none.
	NullIsDefault bool
}

// Of returns a List of positional arguments, each converted by [data.From].
func Of(positional ...any) List { return List{Positional: data.NewList(positional...).Items} }

// Bind fills the struct that into points to. Fields that get no argument keep
// their values, which are thereby the defaults. It reports every fault at once,
// and warns about each keyword that it swallowed.
func Bind(into any, args List) (warnings []string, err error) {
	target := reflect.ValueOf(into).Elem()
	b := binding{spec: SpecOf(target.Type()), target: target, nullIsDefault: args.NullIsDefault}
	b.given = make([]bool, len(b.spec.Params))
	b.bindPositional(args.Positional)
	for key, value := range args.Keywords.All() {
		b.bindKeyword(data.Str(key), value)
	}
	for i := range b.spec.Params {
		if param := &b.spec.Params[i]; param.Required && !b.given[i] {
			b.faults = append(b.faults, fmt.Errorf("the argument %q is required", param.Name))
		}
	}
	return b.warnings, errors.Join(b.faults...)
}

// CheckNames is what [Bind] can say of keywords whose values are not known yet. It may write to into.
func CheckNames(into any, keywords *data.Map) (warnings []string, err error) {
	target := reflect.ValueOf(into).Elem()
	b := binding{spec: SpecOf(target.Type()), target: target}
	b.given = make([]bool, len(b.spec.Params))
	for key, value := range keywords.All() {
		if name := data.Str(key); !b.spec.Takes(name) {
			b.bindKeyword(name, value)
		}
	}
	return b.warnings, errors.Join(b.faults...)
}

type binding struct {
	spec     *Spec
	target   reflect.Value
	given    []bool
	extra    *data.Map
	warnings []string
	faults   []error

	nullIsDefault bool
}

func (b *binding) bindPositional(values []data.Value) {
	total := len(values)
	for i := 0; i < len(b.spec.Params) && len(values) > 0; i++ {
		switch param := &b.spec.Params[i]; {
		case param.Rest:
			b.set(i, &data.List{Items: values})
			return
		case !param.Keyword && !param.Extra:
			b.set(i, values[0])
			values = values[1:]
		}
	}
	if len(values) > 0 {
		b.faults = append(b.faults, fmt.Errorf("%d arguments were given by position, but it takes at most %d", total, total-len(values)))
	}
}

func (b *binding) bindKeyword(name string, value data.Value) {
	if i, ok := b.spec.byName[name]; ok {
		switch {
		case !b.given[i]:
			b.set(i, value)
		case value != nil:
			b.faults = append(b.faults, fmt.Errorf("the argument %q is given twice", b.spec.Params[i].Name))
		}
		return
	}
	switch {
	case slices.Contains(b.spec.Unsupported, name):
		if data.Truth(value) {
			b.faults = append(b.faults, fmt.Errorf("xssh does not support the argument %q", name))
		}
	case slices.Contains(b.spec.Inert, name), strings.HasPrefix(name, "__pub_"):
	case b.keepExtra(name, value):
	case b.spec.Slip(name) != "":
		b.faults = append(b.faults, diag.Misspelt("argument", name, b.spec.Slip(name)))
	case b.spec.WarnUnknown:
		b.warnings = append(b.warnings, b.spec.NoEffect(name))
	default:
		b.faults = append(b.faults, fmt.Errorf("unknown argument %q%s", name, b.spec.suggest(name)))
	}
}

func (b *binding) keepExtra(name string, value data.Value) bool {
	if b.extra == nil {
		i := slices.IndexFunc(b.spec.Params, func(p Param) bool { return p.Extra })
		if i < 0 {
			return false
		}
		b.extra = new(data.Map)
		b.set(i, b.extra)
	}
	b.extra.Set(name, value)
	return true
}

// NoEffect returns the warning for a keyword that is swallowed.
func (s *Spec) NoEffect(name string) string {
	return fmt.Sprintf("the unknown argument %q has no effect, as in Salt%s", name, s.suggest(name))
}

// Swallow judges keywords that a field has taken and nothing reads: a slip is an error, and any other earns a warning.
func (s *Spec) Swallow(keywords *data.Map) (warnings []string, err error) {
	for key := range keywords.All() {
		name := data.Str(key)
		if meant := s.Slip(name); meant != "" {
			return nil, diag.Misspelt("argument", name, meant)
		}
		warnings = append(warnings, s.NoEffect(name))
	}
	return warnings, nil
}

// Knows reports whether the name is that of an argument, even one that is unsupported or inert.
func (s *Spec) Knows(name string) bool {
	return s.Takes(name) || slices.Contains(s.Unsupported, name) || slices.Contains(s.Inert, name)
}

// Slip returns the argument that an unknown name is one slip away from, or "".
func (s *Spec) Slip(name string) string {
	if s.Knows(name) {
		return ""
	}
	return diag.Slip(name, slices.AppendSeq(slices.Clone(s.Unsupported), maps.Keys(s.byName)))
}

func (s *Spec) suggest(name string) string {
	return diag.Suggest(name, slices.Collect(maps.Keys(s.byName)))
}

func (b *binding) set(i int, value data.Value) {
	param := &b.spec.Params[i]
	if value == nil && b.nullIsDefault && !param.Required {
		return
	}
	field := b.target.FieldByIndex(param.Field.Index)
	// A null is no answer to a required argument, unless any value will do.
	b.given[i] = value != nil || field.Kind() == reflect.Interface
	if err := decode(field, value); err != nil {
		b.faults = append(b.faults, fmt.Errorf("the argument %q %w", param.Name, err))
	}
}
