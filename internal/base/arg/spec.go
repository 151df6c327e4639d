// Package arg binds the loosely typed arguments of a state, function or filter
// to a Go struct.
//
// Fields are tagged, and their order is the positional order:
//
//	Name  string       `arg:"name,required"`
//	User  string       `arg:"user|runas"`   // a name and its aliases
//	Force bool         `arg:"force,keyword"` // never positional
//	More  []data.Value `arg:"args,rest"`     // Python's *args
//	Extra *data.Map    `arg:"kwargs,extra"`  // Python's **kwargs
//
// Embedded structs add their fields. A blank field declares the arguments that
// have no field:
//
//	_ struct{} `unsupported:"selinux" inert:"win_owner" unknown:"warn"`
//
// An unsupported argument is one that Salt honours and xssh does not: it fails
// by name unless its value is false, null or empty. An inert one cannot change
// the result and is accepted. With unknown:"warn", other names give a warning
// instead of an error, for the functions where Salt swallows them, unless they
// are one slip away from a real one.
package arg

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Param describes one argument.
type Param struct {
	Name     string
	Aliases  []string
	Required bool
	Keyword  bool // cannot be given by position
	Rest     bool // takes the remaining positional arguments
	Extra    bool // takes the remaining keyword arguments
	Field    reflect.StructField
	Owner    reflect.Type // the struct that declares the field
}

// Spec describes the arguments of one struct type.
type Spec struct {
	Params      []Param
	Unsupported []string
	Inert       []string
	WarnUnknown bool

	byName   map[string]int
	takesAny bool
}

var specs sync.Map // reflect.Type to *Spec

// SpecOf returns the arguments that a struct type declares.
func SpecOf(t reflect.Type) *Spec {
	if known, ok := specs.Load(t); ok {
		return known.(*Spec)
	}
	spec := &Spec{Params: make([]Param, 0, t.NumField()), byName: make(map[string]int, t.NumField())}
	spec.collect(t, nil)
	specs.Store(t, spec)
	return spec
}

func (s *Spec) collect(t reflect.Type, path []int) {
	for i := range t.NumField() {
		field := t.Field(i)
		field.Index = append(slices.Clone(path), i)
		tag, tagged := field.Tag.Lookup("arg")
		switch {
		case tagged:
			s.add(t, field, tag)
		case field.Name == "_":
			s.Unsupported = append(s.Unsupported, words(field.Tag.Get("unsupported"))...)
			s.Inert = append(s.Inert, words(field.Tag.Get("inert"))...)
			s.WarnUnknown = s.WarnUnknown || field.Tag.Get("unknown") == "warn"
		case field.Anonymous && field.Type.Kind() == reflect.Struct:
			s.collect(field.Type, field.Index)
		}
	}
}

func (s *Spec) add(owner reflect.Type, field reflect.StructField, tag string) {
	options := strings.Split(tag, ",")
	names := strings.Split(options[0], "|")
	param := Param{
		Name: names[0], Aliases: names[1:], Field: field, Owner: owner,
		Required: slices.Contains(options[1:], "required"),
		Keyword:  slices.Contains(options[1:], "keyword"),
		Rest:     slices.Contains(options[1:], "rest"),
		Extra:    slices.Contains(options[1:], "extra"),
	}
	if !param.Rest && !param.Extra {
		for _, name := range names {
			if _, taken := s.byName[name]; taken {
				panic(fmt.Sprintf("arg: %s declares %q twice", owner, name))
			}
			s.byName[name] = len(s.Params)
		}
	}
	s.Params, s.takesAny = append(s.Params, param), s.takesAny || param.Extra
}

// Takes reports whether a field receives the argument of that name.
func (s *Spec) Takes(name string) bool {
	_, ok := s.byName[name]
	return ok
}

// TakesAny reports whether a field receives all the keywords that no other does.
func (s *Spec) TakesAny() bool { return s.takesAny }

func words(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}
