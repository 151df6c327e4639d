package engine

import (
	"context"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/state"
)

// listen is a promise to notify some nodes at the end of the run, if others have changed.
type listen struct{ listeners, subjects *group }

func (g *graph) linkListens(n *node) {
	for _, key := range []string{"listen", "listen_in"} {
		groups, err := g.groupsOf(n, key)
		for _, fault := range diag.Split(err) {
			g.listenFaults = append(g.listenFaults, n.locate(fault))
		}
		for _, other := range groups {
			l := listen{listeners: g.resolve(reference{n.Low.Text("state"), n.id}), subjects: other}
			if key == "listen_in" {
				l.listeners, l.subjects = l.subjects, l.listeners
			}
			g.listens = append(g.listens, l)
			if deaf := l.listeners.members[0]; deaf.function != nil && !deaf.watches() {
				n.warn("%s cannot react to listen, and fails when notified", deaf.Function())
			}
		}
	}
}

// notifyListeners runs each listener whose subject changed, now or in an earlier run. As in Salt it does so even after failhard.
func (r *run) notifyListeners(ctx context.Context, listens []listen) {
	r.halted.Store(false)
	changed, visited, notified := map[*group]bool{}, map[*group]bool{}, map[*group]bool{}
	told := map[*node]bool{}
	for _, l := range listens {
		if _, known := changed[l.subjects]; !known {
			changed[l.subjects] = len(changedAmong(l.subjects.members)) > 0
		}
		if !changed[l.subjects] && visited[l.listeners] || notified[l.listeners] {
			continue
		}
		visited[l.listeners], notified[l.listeners] = true, changed[l.subjects]
		for _, n := range l.listeners.members {
			if (changed[l.subjects] || n.owes("listen")) && !told[n] && !r.ended(ctx) {
				told[n] = true
				r.execute(ctx, n.listener(), onlyWatch)
			}
		}
	}
}

func changedAmong(nodes []*node) (changed []state.Chunk) {
	for _, n := range nodes {
		if n.result.Changes.Len() > 0 {
			changed = append(changed, n.Chunk)
		}
	}
	return changed
}

// listener returns the node under which n's reaction is reported.
func (n *node) listener() *node {
	l := &node{Chunk: n.Chunk, globals: n.globals, id: "listener_" + n.id, saltenv: n.saltenv, function: n.function, args: n.args, bound: n.bound}
	l.reactions, l.reacting = n.reactions, []string{"listen"}
	l.tag = n.ListenerTag()
	return l
}
