package controller

import (
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/salt/state"
)

// secretsIn tells a host which of the values that it is given are secret. It names nothing else, and nothing of another host's.
func (h *hostRun) secretsIn(given ...data.Value) []string {
	if h.env != nil && h.site.Stores.InUse(nil) {
		given = append(given, h.env.setup.Opts, h.host.Grains()) // sdb may have given some of them
	}
	return h.site.Secrets.For(h.host.ID).SpelledOut(data.Tuple(given))
}

func declarationsOf(chunks []state.Chunk) data.Tuple {
	all := make(data.Tuple, len(chunks))
	for i, chunk := range chunks {
		all[i] = chunk.Low
	}
	return all
}

// redactor stands before a job's observer. States are masked earlier, by eventHider, since a host's result is made of them.
type redactor struct {
	Observer
	secrets  *secret.Set
	function *module.Function
}

func (r redactor) Step(id, what string) { r.Observer.Step(id, r.secrets.Hide(what)) }

// Done leaves alone the answer of a function that only reads: the user has asked to see it.
func (r redactor) Done(result Result) {
	if r.function != nil && r.function.Reach == module.ChangesHost {
		if !outcome.AreStates(result.Value) { // those are masked already
			result.Value = r.secrets.HideIn(result.Value)
		}
	}
	r.Observer.Done(result)
}

// eventHider takes the secrets out of one host's events.
type eventHider struct {
	secrets *secret.Set
	tags    map[string]string   // what stands for each tag that holds a secret
	uses    map[outcome.Tag]int // how many tags look like this once their secrets are hidden
}

func newEventHider(secrets *secret.Set) eventHider {
	return eventHider{secrets, map[string]string{}, map[outcome.Tag]int{}}
}

func (e eventHider) hide(event outcome.Event) outcome.Event {
	for _, key := range []string{"name", "__id__", "changes", "comment", "warnings"} {
		if value, ok := event.Return.Lookup(key); ok {
			event.Return.Set(key, e.secrets.HideIn(value))
		}
	}
	event.Tag = e.tag(event.Tag)
	return event
}

// tag numbers the states that differ only in a secret, so that no result replaces another.
func (e eventHider) tag(key string) string {
	if shown, ok := e.tags[key]; ok {
		return shown
	}
	tag, _ := outcome.ParseTag(key)
	hidden := outcome.Tag{ID: e.secrets.Hide(tag.ID), Name: e.secrets.Hide(tag.Name), Function: tag.Function}
	if hidden == tag {
		return key
	}
	for e.uses[hidden]++; e.uses[hidden] > 1; e.uses[hidden]++ {
		hidden.Name = fmt.Sprintf("%s (%d)", hidden.Name, e.uses[hidden])
	}
	e.tags[key] = hidden.Key()
	return hidden.Key()
}
