package engine

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Approval holds a run to a saved plan that [Verify] has found true: a state
// that was planned as unchanged may change only where an earlier change accounts for that.
type Approval struct {
	planned map[string]bool // by tag: whether a change was predicted

	mu   sync.Mutex
	made []change
}

// change is a state that has changed the host in this run.
type change struct {
	by    *node
	paths []string
}

var errUnplanned = errors.New("the plan has no such change")

// carryOut runs a state, and stops it before its first step unless the plan allows that. A nil *Approval allows all.
func (a *Approval) carryOut(ctx context.Context, env *module.Env, n *node, running state.Running, act func(context.Context, *module.Env) state.Result) (state.Result, error) {
	if a == nil || env.Test {
		return act(state.WithRunning(ctx, running), env), nil
	}
	// A listener runs only after a change that was allowed.
	allowed, stopped := a.planned[n.tag] || slices.Contains(n.reacting, "listen"), false
	var cause *node
	next := running.BeforeChange
	running.BeforeChange = func() error {
		if !allowed {
			cause = a.causeFor(n)
		}
		if stopped = !allowed && cause == nil; stopped {
			return errUnplanned
		}
		if allowed = true; next != nil {
			return next()
		}
		return nil
	}
	ctx = state.WithRunning(ctx, running)
	result := act(ctx, env)
	if stopped {
		return inPlaceOfChange(ctx, env, act)
	}
	if cause != nil && result.Changes.Len() > 0 {
		result.Warnings = append(result.Warnings, "the plan does not show this change, which follows from that of "+cause.label())
	}
	return result, nil
}

// inPlaceOfChange asks a stopped state what it would do. One that always has a step, as those in Python do, may well have nothing to change.
func inPlaceOfChange(ctx context.Context, env *module.Env, act func(context.Context, *module.Env) state.Result) (state.Result, error) {
	dry := *env
	dry.Test = true
	predicted := act(ctx, &dry)
	if predicted.Outcome != state.Pending && predicted.Changes.Len() == 0 {
		return predicted, nil
	}
	return state.Result{}, errors.New(joinLines(
		"Stopped: this state was planned as unchanged, but would now change, and no earlier change accounts for that. Make a new plan.",
		predicted.Comment, "If an earlier state does cause this, name it in a require."))
}

// afterState notes a state that has changed the host. A command may have, and not say so.
func (a *Approval) afterState(n *node) {
	if a == nil || n.result.Outcome == state.Pending {
		return
	}
	ran := a.planned[n.tag] && n.function.Is(state.CommandShell) && !n.result.excused && !n.result.untriggered && n.result.Outcome == state.Succeeded
	if ran || n.result.Changes.Len() > 0 {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.made = append(a.made, change{n, n.paths()})
	}
}

// causeFor returns the latest earlier change that can have made n change, or nil.
func (a *Approval) causeFor(n *node) *node {
	paths, needed := n.paths(), map[*node]bool{}
	n.addAllNeeded(needed)
	readsData := n.readsData() || n.conditional() || n.callsFunctions()
	// Such a state looks at nothing but its own paths, so that another one of its kind cannot affect it from afar.
	isolated := n.keepsToItsPath() && !readsData && n.creates == nil && !n.isTriggered()
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, earlier := range slices.Backward(a.made) {
		switch by := earlier.by; {
		case by.function.Is(state.FarReaching),
			readsData && (by.function.Is(state.SetsGrains) || by.reloadGrains || by.reloadPillar),
			needed[by] && (!isolated || !by.keepsToItsPath()),
			overlap(paths, earlier.paths):
			return by
		}
	}
	return nil
}

func (n *node) keepsToItsPath() bool { return n.function.Is(state.MakesItsPath | state.MakesDirs) }

// isTriggered reports whether what other states do decides if n acts.
func (n *node) isTriggered() bool {
	return slices.ContainsFunc(n.needs, func(need need) bool { return !strings.HasPrefix(need.kind, "require") })
}

func (n *node) addAllNeeded(all map[*node]bool) {
	for other := range n.needed(state.Requisites...) {
		if !all[other] {
			all[other] = true
			other.addAllNeeded(all)
		}
	}
}

// paths returns the absolute paths that a declaration mentions, as arguments or as words of a command.
func (n *node) paths() (paths []string) {
	add := func(word string) {
		if glob := strings.IndexAny(word, "*?[{$"); glob >= 0 {
			word = filepath.Dir(word[:glob] + "x")
		}
		// What follows a URL's colon starts with two slashes.
		if path := filepath.Clean(word); filepath.IsAbs(word) && !strings.HasPrefix(word, "//") && path != "/" && !hostfs.Within(path, "/dev") {
			paths = append(paths, path)
		}
	}
	var visit func(data.Value)
	visit = func(v data.Value) {
		switch v := v.(type) {
		case string:
			add(v)
			for _, word := range strings.FieldsFunc(v, func(r rune) bool { return strings.ContainsRune(" \t\n'\"`=;|&<>(),:", r) }) {
				add(word)
			}
		case *data.Map:
			for key, value := range v.All() {
				if key != "contents" && key != "shell" && !slices.Contains(state.Requisites, strings.TrimSuffix(data.Str(key), "_in")) {
					visit(value)
				}
			}
		default:
			items, _ := data.Items(v)
			for _, item := range items {
				visit(item)
			}
		}
	}
	visit(n.Low)
	return paths
}

func overlap(some, others []string) bool {
	return slices.ContainsFunc(some, func(a string) bool {
		return slices.ContainsFunc(others, func(b string) bool { return hostfs.Within(a, b) || hostfs.Within(b, a) })
	})
}
