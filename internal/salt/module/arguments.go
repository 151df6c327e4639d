package module

import (
	"fmt"
	"reflect"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// Spec describes the function's arguments.
func (f *Function) Spec() *arg.Spec { return arg.SpecOf(reflect.TypeOf(f.Defaults)) }

// ByPosition names all the arguments that can be given by position, in Salt's order. It is for a function whose struct, being shared, has another.
func (f *Function) ByPosition(names ...string) { f.Positions = names }

// Bind is [arg.Bind] into a struct of the function's arguments, with the positional ones in the function's own order.
func (f *Function) Bind(into any, args arg.List) (warnings []string, err error) {
	if f.Positions == nil {
		return arg.Bind(into, args)
	}
	if len(args.Positional) > len(f.Positions) {
		return nil, fmt.Errorf("%d arguments were given by position, but it takes at most %d", len(args.Positional), len(f.Positions))
	}
	keywords := args.Keywords.Copy()
	for i, value := range args.Positional {
		if keywords.Get(f.Positions[i]) != nil {
			return nil, fmt.Errorf("the argument %q is given twice", f.Positions[i])
		}
		keywords.Set(f.Positions[i], value)
	}
	return arg.Bind(into, arg.List{Keywords: keywords})
}

// Templated is an argument struct that hands its unknown keywords to a template, if it has one.
type Templated interface {
	// Unread returns those keywords if there is no template.
	Unread() *data.Map
}

// judgeUnread refuses a keyword that nothing reads if it is a slip, such as runass, and otherwise warns of it.
func (f *Function) judgeUnread(bound any) (warnings []string, err error) {
	templated, ok := bound.(Templated)
	if !ok {
		return nil, nil
	}
	return f.Spec().Swallow(templated.Unread())
}

// Typed is an argument struct whose defaults differ on the command line and in mine_functions.
type Typed interface {
	AsTyped(arg.List) arg.List
}

// AsTyped returns a function's arguments as they count on the command line.
func AsTyped(function string, args arg.List) arg.List {
	if f := Lookup(function); f != nil {
		if typed, ok := f.Defaults.(Typed); ok {
			return typed.AsTyped(args)
		}
	}
	return args
}

// ArgsOf reads arguments as module.run and mine_functions list them: a map of keywords, or a list of values and such maps.
func ArgsOf(entry data.Value) arg.List {
	args := arg.List{Keywords: new(data.Map)}
	items, isList := data.Items(entry)
	if !isList && entry != nil {
		items = []data.Value{entry}
	}
	for _, item := range items {
		if keywords, ok := item.(*data.Map); ok {
			args.Keywords.Update(keywords)
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	return args
}
