package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/builtin/sdb"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site/stores"
)

// A host cannot ask for a secret of its own choosing. The controller first renders the host's file templates
// itself, and the host then gets the answers to the calls that they made there, and to no others.

var errNotReadAhead = errors.New("stores are read on the controller before the run, and its trial rendering of this template did not reach this call: " +
	"make the call in the SLS file or the pillar, and pass the value on")

// readAhead reads what the states will ask of the stores. So a store that is down fails the host before any change.
func (h *hostRun) readAhead(ctx context.Context, env *hostEnv, bundle *wire.Bundle) error {
	if !h.site.Stores.InUse(env.sls.Pillar) || !mayReadStores(bundle) {
		return nil
	}
	defer h.timed(h.host, "read the stores")()
	var mu sync.Mutex
	var errs []error
	trial := *env.sls
	// What these templates change must not reach those of the run.
	trial.Files, trial.Pillar, trial.Grains = h.hostFiles(), data.Clone(trial.Pillar), data.Clone(trial.Grains)
	trial.Stores = func(ctx context.Context, asker *module.Env, function string, args arg.List) (data.Value, error) {
		value, err := h.site.Stores.Call(ctx, asker, function, args)
		if err == nil {
			env.readAhead.Store(callKey(function, args), data.Clone(value))
			return value, nil
		}
		mu.Lock()
		defer mu.Unlock()
		if !diag.Repeats(errs, err) {
			errs = append(errs, err)
		}
		return nil, err
	}
	_, _ = engine.Check(ctx, &trial, bundle.Chunks, engine.Limits{}) // the run reports all other faults itself
	return errors.Join(errs...)
}

// storeFunctions is the names of the functions that read a store.
var storeFunctions = sync.OnceValue(func() []string {
	return slices.DeleteFunc(module.Names(), func(name string) bool { return !module.Lookup(name).Is(module.ReadsStore) })
})

// mayReadStores spares most runs the second rendering.
func mayReadStores(bundle *wire.Bundle) bool {
	names := func(text string) bool {
		return strings.Contains(text, sdb.Scheme) || slices.ContainsFunc(storeFunctions(), func(name string) bool { return strings.Contains(text, name) })
	}
	return stores.Mentioned(bundle.Setup.Pillar) || names(data.Repr(declarationsOf(bundle.Chunks))) ||
		slices.ContainsFunc(bundle.Manifest.Files, func(file wire.File) bool { return names(file.Content) })
}

// withStoreAnswers answers a host's calls of the store functions, and leaves the rest to next.
func (h *hostRun) withStoreAnswers(env *hostEnv, next module.Caller) module.Caller {
	return func(ctx context.Context, function string, args arg.List) (value data.Value, err error) {
		if !module.Lookup(function).Is(module.ReadsStore) {
			return next(ctx, function, args)
		}
		value, known := env.readAhead.Load(callKey(function, args))
		switch {
		case known:
		case h.site.Config.Masterless: // the host is the controller
			value, err = h.site.Stores.Call(ctx, env.sls, function, args)
		default:
			err = errNotReadAhead
		}
		return module.StoreAnswer(value, env.sls.Secrets), err
	}
}
