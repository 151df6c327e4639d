package engine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/salt/state"
)

// Ledger remembers, from one run to the next, the reactions that are owed.
type Ledger interface {
	// Owed returns the keys that earlier runs have left.
	Owed() ([]string, error)
	// Add returns once the key would survive a crash. The note is for a person who looks.
	Add(key, note string) error
	Remove(key string) error
	// Boot returns what differs after the host has restarted.
	Boot() string
}

// Steps tells about the states of an orchestration that act on other hosts.
type Steps interface {
	// Target returns a text for the hosts that a step acts on, or "" for another state.
	Target(state.Chunk) string
	// Idle reports whether a step that has just ended is known to have changed no host. Its changes also list those that failed.
	Idle(state.Chunk) bool
}

// reaction is what a state does, by one kind of requisite, when another state has changed.
// It goes into the ledger before that change is made, and comes out once it has succeeded.
type reaction struct {
	key, note string
	watcher   *node // nil for onchanges, which a rollback does not set off
	earlier   bool  // an earlier run left it owed
	causes    int   // the groups with a member that is changing, or has changed
	// begun is the key that says that it is under way, or was when an earlier run broke off.
	begun    string
	rebooted bool // the host has restarted since then
}

// reactions is all those of a run.
type reactions struct {
	ledger Ledger // nil if nothing is to be written
	steps  Steps  // may be nil
	mu     sync.Mutex
	byKey  map[string]*reaction
	byID   map[string][]*reaction // by the first part of the key
}

// reactionKind returns watch, onchanges or listen, or "" for a requisite that asks for no reaction.
func reactionKind(requisite string) string {
	if kind := strings.TrimSuffix(requisite, "_any"); kind == "watch" || kind == "onchanges" || kind == "listen" {
		return kind
	}
	return ""
}

// findReactions links each node with the reactions that it makes and that it causes, and marks those that are owed already.
func findReactions(g *graph, ledger Ledger, steps Steps, dryRun bool) (*reactions, error) {
	all := &reactions{steps: steps, byKey: map[string]*reaction{}, byID: map[string][]*reaction{}}
	for _, n := range g.nodes {
		for _, need := range n.needs {
			if kind := reactionKind(need.kind); kind != "" {
				all.link(n, kind, need.groups...)
			}
		}
	}
	for _, l := range g.listens {
		for _, n := range l.listeners.members {
			if n.watches() {
				all.link(n, "listen", l.subjects)
			}
		}
	}
	if ledger == nil || len(all.byKey) == 0 {
		return all, nil
	}
	if !dryRun {
		all.ledger = ledger
	}
	owed, err := ledger.Owed()
	for _, key := range owed {
		of, boot, begun := strings.Cut(key, begunIn)
		switch r := all.byKey[of]; {
		case r != nil && begun:
			r.begun, r.rebooted = key, boot != hashed(ledger.Boot())
		case r != nil:
			r.earlier = true
		case !begun:
			err = errors.Join(err, all.handOn(key))
		}
	}
	return all, err
}

// handOn gives a reaction whose name is gone to all the states of its id: mending a failed one often means editing its command.
func (all *reactions) handOn(key string) error {
	id, _, _ := strings.Cut(key, "-")
	heirs := all.byID[id]
	for _, r := range heirs {
		r.earlier = true
	}
	if all.ledger == nil || heirs == nil {
		return nil
	}
	for _, r := range heirs {
		if err := all.ledger.Add(r.key, r.note); err != nil {
			return err
		}
	}
	return all.ledger.Remove(key)
}

// hashed keeps a secret in an id or a name out of the ledger.
func hashed(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func (all *reactions) link(n *node, kind string, subjects ...*group) {
	if n.dryRun {
		return // it would never be made
	}
	r := n.reactions[kind]
	if r == nil {
		id := hashed(kind + "\x00" + n.Low.Text("__sls__") + "\x00" + n.label() + all.owedTo(n))
		r = &reaction{key: id + "-" + hashed(n.tag), note: kind + " at " + n.Pos.String()}
		if kind != "onchanges" {
			r.watcher = n
		}
		all.byKey[r.key], all.byID[id] = r, append(all.byID[id], r)
		if n.reactions == nil {
			n.reactions = map[string]*reaction{}
		}
		n.reactions[kind] = r
	}
	for _, g := range subjects {
		if g.reactions == nil {
			for _, member := range g.members {
				member.watchedIn = append(member.watchedIn, g)
			}
		}
		g.reactions = append(g.reactions, r)
	}
}

// owedTo names the hosts of a step or, for another state, those of the steps that it reacts to.
// One orchestration often serves many targets, and a run for one must not settle what is owed to another.
func (all *reactions) owedTo(n *node) string {
	if all.steps == nil {
		return ""
	}
	if target := all.steps.Target(n.Chunk); target != "" {
		return target
	}
	var targets []string
	for subject := range n.needed("watch", "watch_any", "onchanges", "onchanges_any") {
		targets = append(targets, all.steps.Target(subject.Chunk))
	}
	slices.Sort(targets)
	return strings.Join(slices.Compact(targets), "")
}

// owes reports whether an earlier run left one of n's reactions unmade.
func (n *node) owes(kind string) bool { return n.reactions[kind] != nil && n.reactions[kind].earlier }

// beforeChange records the reactions that a change by n calls for.
func (all *reactions) beforeChange(n *node) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if err := all.count(n, true); err != nil {
		_ = all.count(n, false) // the first error is the one to report
		return fmt.Errorf("cannot record on the host that a watch, listen or onchanges reaction is still to be made: %w", err)
	}
	return nil
}

// begunIn joins a reaction's key and the boot in which it was begun.
const begunIn = ".begun-in-"

var errRebooted = errors.New("the host restarted while an earlier run made this reaction, so its outcome is unknown; " +
	"it may be what restarted the host, so it is not made again")

// beforeReaction notes that a reaction which can do anything has begun. One that a restart of the host
// cut short is an error, once: to make up for a reboot would reboot the host on every run.
func (all *reactions) beforeReaction(n *node) error {
	_, callsFunctions := n.function.Defaults.(state.Caller)
	if !n.function.Is(state.CommandShell) && !callsFunctions && !n.inPython() {
		return nil
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	var errs []error
	for r := range n.reactionsDue() {
		dropped := r.rebooted && r.causes == 0
		if dropped {
			errs = append(errs, errRebooted)
		}
		if all.ledger == nil {
			continue
		}
		if errs = append(errs, all.unbegin(r)); dropped {
			errs = append(errs, all.ledger.Remove(r.key))
		} else {
			r.rebooted = false
			r.begun = r.key + begunIn + hashed(all.ledger.Boot())
			_ = all.ledger.Add(r.begun, r.note) // a full disk must not hold up the reaction
		}
	}
	return errors.Join(errs...)
}

func (all *reactions) unbegin(r *reaction) error {
	key := r.begun
	if r.begun = ""; key == "" {
		return nil
	}
	return all.ledger.Remove(key)
}

func (n *node) reactionsDue() iter.Seq[*reaction] {
	return func(yield func(*reaction) bool) {
		for _, kind := range n.reacting {
			if r := n.reactions[kind]; r != nil && !yield(r) {
				return
			}
		}
	}
}

// afterState keeps the reactions to n if it has changed something, and then drops those that n has made.
// One that fails while the run is being stopped may have been ended by the host's shutdown.
func (all *reactions) afterState(n *node, stopping bool) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	idle := n.result.Outcome == state.Failed && all.steps != nil && all.steps.Idle(n.Chunk)
	errs := []error{all.count(n, n.result.Changes.Len() > 0 && n.result.Outcome != state.Pending && !idle)}
	if all.ledger == nil {
		return errs[0]
	}
	succeeded := n.result.Outcome == state.Succeeded
	for r := range n.reactionsDue() {
		if succeeded {
			errs = append(errs, all.ledger.Remove(r.key))
		}
		if succeeded || !stopping && !r.rebooted {
			errs = append(errs, all.unbegin(r))
		}
	}
	return errors.Join(errs...)
}

// count makes n a cause of its watchers' reactions, or no longer one. Only a reaction's first and last cause touch the ledger.
func (all *reactions) count(n *node, isCause bool) error {
	if all.ledger == nil || n.isCause == isCause {
		return nil
	}
	n.isCause = isCause
	step, edge := -1, 0
	if isCause {
		step, edge = 1, 1
	}
	var errs []error
	for _, g := range n.watchedIn {
		if g.causes += step; g.causes != edge {
			continue
		}
		for _, r := range g.reactions {
			switch r.causes += step; {
			case r.causes != edge || r.earlier:
			case isCause:
				errs = append(errs, all.ledger.Add(r.key, r.note))
			default:
				errs = append(errs, all.ledger.Remove(r.key))
			}
		}
	}
	return errors.Join(errs...)
}
