package environ

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("environ.get", module.ReadsHost, getArgs{Default: ""}, get, module.Harmless)
	module.Register("environ.item", module.ReadsHost, itemArgs{Default: ""}, item)
	module.Register("environ.items", module.ReadsHost, struct{}{}, items)
	module.Register("environ.has_value", module.ReadsHost, hasArgs{}, hasValue, module.Harmless)
	module.Register("environ.setval", module.ChangesHost, setvalArgs{}, setval)
	module.Register("environ.setenv", module.ChangesHost, setenvArgs{}, setenv)
}

type getArgs struct {
	Key     string     `arg:"key,required"` // The variable.
	Default data.Value `arg:"default"`      // What to return if it is not set.
}

// get returns the value of a variable.
func get(_ context.Context, _ *module.Env, a getArgs) (data.Value, error) {
	return valueOr(a.Key, a.Default), nil
}

func valueOr(key string, fallback data.Value) data.Value {
	if value, ok := os.LookupEnv(key); ok {
		return value
	}
	return fallback
}

type itemArgs struct {
	Keys    []string   `arg:"keys,required"` // The variables.
	Default data.Value `arg:"default"`       // The value for those that are not set.
}

// item returns some variables, as a map.
func item(_ context.Context, _ *module.Env, a itemArgs) (*data.Map, error) {
	found := new(data.Map)
	for _, key := range a.Keys {
		found.Set(key, valueOr(key, a.Default))
	}
	return found, nil
}

// items returns all variables.
func items(context.Context, *module.Env, struct{}) (*data.Map, error) { return all(), nil }

func all() *data.Map {
	variables := new(data.Map)
	for _, pair := range os.Environ() {
		key, value, _ := strings.Cut(pair, "=")
		variables.Set(key, value)
	}
	return variables
}

type hasArgs struct {
	Key   string          `arg:"key,required"` // The variable.
	Value arg.Opt[string] `arg:"value"`        // The value that it must have, if any.
}

// hasValue reports whether a variable is set, or set to a value.
func hasValue(_ context.Context, _ *module.Env, a hasArgs) (bool, error) {
	value, ok := os.LookupEnv(a.Key)
	return ok && value == a.Value.Or(value), nil
}

// policy is the arguments that say what False, and leaving a variable out, mean.
type policy struct {
	FalseUnsets bool `arg:"false_unsets"` // Let False remove a variable, instead of making it empty.
	ClearAll    bool `arg:"clear_all"`    // Treat all other variables as False.

	_ struct{} `inert:"update_minion permanent"`
}

// Resolve returns the value that each variable is to have, with null for one to remove.
func (p policy) Resolve(given *data.Map) (*data.Map, error) {
	var cleared data.Value = ""
	if p.FalseUnsets {
		cleared = nil
	}
	wanted := new(data.Map)
	if p.ClearAll {
		for key := range all().All() {
			wanted.Set(key, cleared)
		}
	}
	for key, value := range given.All() {
		name := data.Str(key)
		text, isText := value.(string)
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(text, "\x00"):
			return nil, fmt.Errorf("%q cannot be set in an environment", name)
		case value == false:
			value = cleared
		case !isText:
			return nil, fmt.Errorf("the value of %s must be text or False, not %s; put it in quotes", name, data.TypeName(value))
		}
		wanted.Set(name, value)
	}
	return wanted, nil
}

// assign sets what policy.Resolve returned.
func assign(wanted *data.Map) error {
	for key, value := range wanted.All() {
		var err error
		if value == nil {
			err = os.Unsetenv(data.Str(key))
		} else {
			err = os.Setenv(data.Str(key), data.Str(value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type setenvArgs struct {
	Variables *data.Map `arg:"environ,required"` // The variables, each with text or False.
	policy
}

// setenv sets variables for the rest of the run, and returns them.
func setenv(_ context.Context, _ *module.Env, a setenvArgs) (*data.Map, error) {
	wanted, err := a.Resolve(a.Variables)
	if err != nil {
		return nil, err
	}
	return wanted, assign(wanted)
}

type setvalArgs struct {
	Key         string     `arg:"key,required"` // The variable.
	Value       data.Value `arg:"val,required"` // Text, or False.
	FalseUnsets bool       `arg:"false_unsets"` // Let False remove the variable, instead of making it empty.

	_ struct{} `inert:"permanent"`
}

// setval sets one variable for the rest of the run, and returns its value.
func setval(ctx context.Context, env *module.Env, a setvalArgs) (data.Value, error) {
	set, err := setenv(ctx, env, setenvArgs{data.NewMap(a.Key, a.Value), policy{FalseUnsets: a.FalseUnsets}})
	return set.Get(a.Key), err
}
