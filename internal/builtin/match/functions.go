// Package match holds the match.* functions, which test the host against a target expression.
package match

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("match.compound", module.Pure, idArgs{}, compound)
	module.Register("match.glob", module.Pure, idArgs{}, glob)
	module.Register("match.list", module.Pure, idArgs{}, list)
	module.Register("match.pcre", module.Pure, idArgs{}, pcre)
	module.Register("match.ipcidr", module.Pure, networkArgs{}, ipcidr)
	module.Register("match.grain", module.Pure, keyArgs{}, grain)
	module.Register("match.grain_pcre", module.Pure, keyArgs{}, grainPCRE)
	module.Register("match.pillar", module.Pure, keyArgs{}, pillar)
	module.Register("match.pillar_pcre", module.Pure, keyArgs{}, pillarPCRE)
	module.Register("match.filter_by", module.Pure, filterArgs{Kind: Kind{Type: "compound"}, Default: "default"}, filterBy)
	module.Register("match.search_by", module.Pure, searchArgs{Kind: Kind{Type: "compound"}}, searchBy)
	module.Register("match.ifelse", module.Pure, ifElseArgs{Type: "compound"}, ifElse)
}

// idArgs are the arguments of the matchers that look at the id.
type idArgs struct {
	Target data.Value `arg:"tgt,required"` // The expression.
	ID     string     `arg:"minion_id"`    // An id to test in place of the host's.
}

// networkArgs are the arguments of match.ipcidr.
type networkArgs struct {
	Target string `arg:"tgt,required"` // An address, or a network such as 10.0.0.0/8.
}

// keyArgs are the arguments of the grain and pillar matchers.
type keyArgs struct {
	Target    string `arg:"tgt,required"` // A path and a pattern, such as os:Deb*.
	Delimiter string `arg:"delimiter"`    // What separates the keys; a colon by default.
}

// compound reports whether a compound expression matches the host.
func compound(_ context.Context, env *module.Env, a idArgs) (bool, error) {
	return test(env, "compound", a.Target, a.ID, "")
}

// glob reports whether a glob matches the host's id.
func glob(_ context.Context, env *module.Env, a idArgs) (bool, error) {
	return test(env, "glob", a.Target, a.ID, "")
}

// list reports whether the host's id is in a list, or in a text with commas.
func list(_ context.Context, env *module.Env, a idArgs) (bool, error) {
	return test(env, "list", a.Target, a.ID, "")
}

// pcre reports whether a regular expression matches the start of the host's id.
func pcre(_ context.Context, env *module.Env, a idArgs) (bool, error) {
	return test(env, "pcre", a.Target, a.ID, "")
}

// ipcidr reports whether the host has that address, or one in that network.
func ipcidr(_ context.Context, env *module.Env, a networkArgs) (bool, error) {
	return test(env, "ipcidr", a.Target, "", "")
}

// grain reports whether a grain matches a glob.
func grain(_ context.Context, env *module.Env, a keyArgs) (bool, error) {
	return test(env, "grain", a.Target, "", a.Delimiter)
}

// grainPCRE reports whether a grain matches a regular expression.
func grainPCRE(_ context.Context, env *module.Env, a keyArgs) (bool, error) {
	return test(env, "grain_pcre", a.Target, "", a.Delimiter)
}

// pillar reports whether a pillar value matches a glob.
func pillar(_ context.Context, env *module.Env, a keyArgs) (bool, error) {
	return test(env, "pillar", a.Target, "", a.Delimiter)
}

// pillarPCRE reports whether a pillar value matches a regular expression.
func pillarPCRE(_ context.Context, env *module.Env, a keyArgs) (bool, error) {
	return test(env, "pillar_pcre", a.Target, "", a.Delimiter)
}

func test(env *module.Env, kind string, target data.Value, id, delimiter string) (matched bool, err error) {
	subject := match.Subject{Target: env.Target, Pillar: env.Pillar, Opts: env.Opts, Delimiter: delimiter}
	if id != "" && id != env.ID {
		subject.ID, subject.Groups, subject.GroupsUnknown = id, nil, true
	}
	if kind == "list_" {
		kind = "list"
	}
	items, isList := data.Items(target)
	words := make([]string, len(items))
	for i, item := range items {
		if words[i] = data.Str(item); kind == "list" && words[i] == subject.ID {
			return true, nil
		}
	}
	switch {
	case isList && kind == "compound":
		matched, err = match.Words(words, subject)
	case !isList:
		matched, err = match.Strict(kind, data.Str(target), subject)
	}
	if errors.Is(err, match.ErrMalformed) || errors.Is(err, match.ErrUnknownGroup) {
		env.Log.Warn("match." + kind + " is false: " + err.Error())
		return false, nil
	}
	return matched, err
}

// Kind says how the expressions of a table are matched.
type Kind struct {
	Type string `arg:"tgt_type"`  // The matcher.
	ID   string `arg:"minion_id"` // An id to test in place of the host's.
}

// filterArgs are the arguments of match.filter_by.
type filterArgs struct {
	Lookup *data.Map `arg:"lookup,required"` // Values by expression.
	Kind
	Merge      *data.Map  `arg:"merge"`       // A map to merge over the value that matched.
	MergeLists bool       `arg:"merge_lists"` // Join lists in that merge.
	Default    data.Value `arg:"default"`     // The key to pick if none matches.
}

// filterBy returns the value of the first expression that matches the host.
func filterBy(_ context.Context, env *module.Env, a filterArgs) (data.Value, error) {
	for expression, value := range a.Lookup.All() {
		matched, err := test(env, a.Type, expression, a.ID, "")
		if err != nil {
			return nil, err
		}
		if matched {
			return mergeOver(value, a.Merge, a.MergeLists)
		}
	}
	return a.Lookup.Get(a.Default), nil
}

func mergeOver(value data.Value, over *data.Map, joinLists bool) (data.Value, error) {
	if over.Len() == 0 {
		return value, nil
	}
	if value == nil {
		return over, nil
	}
	picked, ok := value.(*data.Map)
	if !ok {
		return nil, fmt.Errorf("cannot merge a map over %s", data.TypeName(value))
	}
	return nested.Update(picked, data.Clone(over), joinLists), nil
}

// searchArgs are the arguments of match.search_by.
type searchArgs struct {
	Lookup *data.Map `arg:"lookup,required"` // A list of expressions for each name.
	Kind
}

// searchBy returns a name for each of its expressions that matches the host, or null if none does.
func searchBy(_ context.Context, env *module.Env, a searchArgs) (data.Value, error) {
	found := new(data.List)
	for name, value := range a.Lookup.All() {
		expressions, ok := data.Items(value)
		if !ok {
			return nil, fmt.Errorf("%s must hold a list of targets, not %s", data.Repr(name), data.TypeName(value))
		}
		for _, expression := range expressions {
			matched, err := test(env, a.Type, expression, a.ID, "")
			if err != nil {
				return nil, err
			}
			if matched {
				found.Append(name)
			}
		}
	}
	if len(found.Items) == 0 {
		return nil, nil
	}
	return found, nil
}

// ifElseArgs are the arguments of match.ifelse.
type ifElseArgs struct {
	Branches   []data.Value `arg:"args,rest"`           // Pairs of an expression (or a boolean) and a value, then the fallback.
	Type       string       `arg:"tgt_type,keyword"`    // The matcher.
	ID         string       `arg:"minion_id,keyword"`   // An id to test in place of the host's.
	Merge      *data.Map    `arg:"merge,keyword"`       // A map to merge over the value that matched.
	MergeLists bool         `arg:"merge_lists,keyword"` // Join lists in that merge.
}

// ifElse returns the value after the first expression that matches the host, or else its last argument.
func ifElse(_ context.Context, env *module.Env, a ifElseArgs) (data.Value, error) {
	if len(a.Branches)%2 == 0 {
		return nil, errors.New("expected pairs of a target and a value, and then one fallback value")
	}
	branches := a.Branches
	for ; len(branches) > 1; branches = branches[2:] {
		matched, decided := branches[0].(bool)
		if !decided {
			var err error
			if matched, err = test(env, a.Type, branches[0], a.ID, ""); err != nil {
				return nil, err
			}
		}
		if matched {
			return mergeOver(branches[1], a.Merge, a.MergeLists)
		}
	}
	return branches[0], nil
}
