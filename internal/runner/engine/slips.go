package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/state"
)

// ownWords are a letter away from a global argument, but are what some states really take.
var ownWords = []string{"batch", "cnames", "dest", "mask", "match", "patch", "text", "unmask", "vname"}

// refuseSlips takes out the arguments that are one slip away from a real one. Salt passes over
// them, so that a misspelt unless runs the command that it was to guard.
func (n *node) refuseSlips(ctx context.Context, env *module.Env) {
	spec := n.function.Spec()
	var unknown []data.Value
	for key := range n.args.All() {
		if !spec.Knows(data.Str(key)) {
			unknown = append(unknown, key)
		}
	}
	for _, key := range unknown {
		name := data.Str(key)
		meant := n.globalSlip(name)
		if meant == "" && spec.TakesAny() && !slices.Contains(ownWords, name) {
			meant = spec.Slip(name) // for any other function, binding finds these
		}
		if meant == "" || spec.TakesAny() && n.reads(ctx, env, name) {
			continue
		}
		err := diag.Misspelt("argument", name, meant)
		if spec.TakesAny() && spec.Takes("context") && data.Truth(n.args.Get("template")) {
			err = fmt.Errorf("%w; if it is a variable for the template, put it under context", err)
		}
		n.fault(err)
		n.args.Delete(key)
	}
}

func (n *node) globalSlip(name string) string {
	known := slices.Concat(globalNames, state.Requisites, []string{"names", "order"})
	if n.conditional() {
		known = append(known, conditionOptions...)
	}
	meant := diag.Slip(name, known)
	if slices.Contains(ownWords, name) && (meant != "test" || n.args.Get(name) != true) {
		return ""
	}
	if meant != "" && n.function.Spec().Slip(name) != "" {
		return n.function.Spec().Slip(name) // name, rather than names
	}
	return meant
}

// reads reports whether an argument that the function has no field for is used by what the function hands it to.
func (n *node) reads(ctx context.Context, env *module.Env, name string) bool {
	word := fetch.VariablePattern(name)
	pythonReads := func(kind plugin.Kind, function string) bool {
		host, ok := env.Custom.(*plugin.Host)
		return ok && (host.SaltReads(kind, function, name) || slices.ContainsFunc(host.Sources(kind), func(source plugin.Source) bool {
			return slices.Contains(source.Families, module.Family(function)) && word.MatchString(source.Text)
		}))
	}
	if n.inPython() {
		return pythonReads(plugin.States, n.Function())
	}
	bound, _, _ := n.function.Bind(n.args) // its faults are reported later
	if caller, ok := bound.(state.Caller); ok {
		return slices.ContainsFunc(caller.Calls(), func(call state.Call) bool {
			function := module.Lookup(call.Function)
			return call.Args.Keywords.Has(name) && (pythonReads(plugin.Modules, call.Function) || function != nil && function.Spec().Knows(name))
		})
	}
	sourcer, ok := bound.(state.Sourcer)
	if !ok {
		return false
	}
	search := fetch.SearchFor(env, name)
	return slices.ContainsFunc(sourcer.Sources(), func(source state.Source) bool {
		return source.Use == state.Template && slices.ContainsFunc(source.URLs, func(url string) bool {
			ref, served := fileserver.ParseURL(url, n.saltenv)
			return served && search.InFile(ctx, ref, source.Folder)
		})
	})
}
