package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/session"
)

// execute returns the results that arrived even if the run broke off, with a failed one that says so.
func (v *visit) execute(ctx context.Context, chunks []state.Chunk, onlyID string, a runArgs) (data.Value, error) {
	defer v.run.timed(v.host, "apply the states")()
	returns, underWay := new(data.Map), map[string]bool{}
	hider := eventHider{secrets: v.run.site.Secrets, tags: map[string]string{}}
	job := session.Job{Chunks: chunks, OnlyID: onlyID, Queue: a.Queue.Or(v.run.settings.Queue), NoLock: a.Concurrent}
	err := v.link.session.Apply(ctx, job, func(event outcome.Event) {
		if event = hider.hide(event); event.Return == nil {
			underWay[event.Tag] = true
			v.run.observer.Step(v.host.ID, describeTag(event.Tag))
		} else {
			delete(underWay, event.Tag)
			v.count(outcome.VerdictOf(event.Return))
			returns.Set(event.Tag, event.Return)
		}
		v.run.observer.State(v.host.ID, event)
	})
	if err == nil {
		return returns, nil
	}
	if returns.Len() == 0 && len(underWay) == 0 {
		return nil, err
	}
	for _, tag := range slices.Sorted(maps.Keys(underWay)) {
		returns.Set(tag, failure(describeTag(tag), "The outcome is unknown: the run broke off while this state was under way", returns.Len()))
	}
	returns.Set("run_|-broke off_|-broke off_|-None", failure("The run broke off", v.run.site.Secrets.Hide(err.Error()), returns.Len()))
	return returns, err
}

// count lets a state's verdict count towards the host's status.
func (v *visit) count(verdict outcome.Verdict) {
	switch {
	case verdict == outcome.Failed:
		v.status = report.Failed
	case verdict != outcome.Clean && v.status == report.OK:
		v.status = report.Changed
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

// eventHider takes the secrets out of one host's events.
type eventHider struct {
	secrets *secret.Set
	tags    map[string]string // what stands for each tag that holds a secret
}

func (h eventHider) hide(event outcome.Event) outcome.Event {
	for _, key := range []string{"name", "__id__", "changes", "comment", "warnings"} {
		if value, ok := event.Return.Lookup(key); ok {
			event.Return.Set(key, h.secrets.HideIn(value))
		}
	}
	event.Tag = h.tag(event.Tag)
	return event
}

// tag numbers the states that differ only in a secret, so that no result replaces another.
func (h eventHider) tag(key string) string {
	if shown, ok := h.tags[key]; ok {
		return shown
	}
	tag, _ := outcome.ParseTag(key)
	hidden := outcome.Tag{ID: h.secrets.Hide(tag.ID), Name: h.secrets.Hide(tag.Name), Function: tag.Function}
	if hidden == tag {
		return key
	}
	name, taken := hidden.Name, slices.Collect(maps.Values(h.tags))
	for n := 2; slices.Contains(taken, hidden.Key()); n++ {
		hidden.Name = fmt.Sprintf("%s (%d)", name, n)
	}
	h.tags[key] = hidden.Key()
	return hidden.Key()
}
