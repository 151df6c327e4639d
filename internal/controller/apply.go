package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/thin"
)

// apply returns the results that arrived even if the run broke off, with a failed one that says so.
func (h *hostRun) apply(ctx context.Context, bundle *wire.Bundle, locking wire.Locking) (data.Value, error) {
	defer h.timed(h.host, "apply the states")()
	returns, underWay := new(data.Map), map[string]bool{}
	hider := newEventHider(h.site.Secrets)
	index := &chunkIndex{chunks: bundle.Chunks}
	bundle.Secrets = h.secretsIn(declarationsOf(bundle.Chunks), bundle.Setup.Pillar)
	if !bundle.Setup.Test {
		bundle.Origin = h.beforeChanges(ctx, bundle.Chunks)
	}
	h.addUndo(bundle)
	err := thin.Apply(ctx, h.conn.session, bundle, locking, h.abort, func(event outcome.Event) {
		if event.Return != nil {
			index.locate(event)
			h.plan.note(ctx, event, index)
			h.withholdHostText(event.Return)
		}
		if event = hider.hide(event); event.Return == nil {
			underWay[event.Tag] = true
			h.observer.Step(h.host.ID, describeTag(event.Tag))
		} else {
			delete(underWay, event.Tag)
			h.count(outcome.VerdictOf(event.Return))
			returns.Set(event.Tag, event.Return)
		}
		h.observer.State(h.host.ID, event)
	})
	if err == nil {
		return returns, nil
	}
	if timedOut(ctx) {
		err = fmt.Errorf("%w: %w", context.Cause(ctx), err)
	}
	if returns.Len() == 0 && len(underWay) == 0 {
		return nil, err
	}
	err = h.withGuardHint(err)
	for _, tag := range slices.Sorted(maps.Keys(underWay)) {
		returns.Set(tag, failure(describeTag(tag), "The outcome is unknown: the run broke off while this state was under way", returns.Len()))
	}
	returns.Set("run_|-broke off_|-broke off_|-None", failure("The run broke off", h.site.Secrets.Hide(err.Error()), returns.Len()))
	return returns, err
}

// count lets a state's verdict count towards the host's status.
func (h *hostRun) count(verdict outcome.Verdict) {
	switch {
	case verdict == outcome.Failed:
		h.status = Failed
	case verdict != outcome.Clean && h.status == OK:
		h.status = Changed
	}
}

func failure(name, comment string, runNumber int) *data.Map {
	return data.NewMap("name", name, "result", false, "comment", comment, "changes", new(data.Map), "__run_num__", runNumber)
}

func describeTag(key string) string {
	if tag, ok := outcome.ParseTag(key); ok {
		return fmt.Sprintf("%s (%s)", tag.ID, tag.Function)
	}
	return key
}
