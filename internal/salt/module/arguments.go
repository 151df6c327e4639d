package module

import (
	"reflect"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// Spec describes the function's arguments.
func (f *Function) Spec() *arg.Spec { return arg.SpecOf(reflect.TypeOf(f.Defaults)) }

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
