package state

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

// Pin gathers, for a saved plan, what a state would do. It sees what a result hides,
// such as the content of a file that holds a secret. A nil *Pin gathers nothing.
type Pin struct {
	// HasContent says that it holds the whole of what the state writes, and so all that the pillar adds to that.
	HasContent bool
	// NeedsPillar is for a state to set if it reads pillar that neither its arguments nor its changes show.
	NeedsPillar bool

	sum      [sha256.Size]byte
	byChance bool // see InPlaceOfChanges
}

// AddContent adds the texts, or their hashes, of a file that the state manages.
func (p *Pin) AddContent(texts ...string) {
	if p != nil {
		p.HasContent = true
		p.add(texts...)
	}
}

// InPlaceOfChanges is for a state whose changes hold something drawn at random, such as a salt, and so are never
// predicted the same twice. It gives what, beside its arguments, they are made from.
func (p *Pin) InPlaceOfChanges(texts ...string) {
	if p != nil {
		p.byChance = true
		p.add(texts...)
	}
}

// AddResult adds a result's outcome and changes. Comments are left out, as they may tell the time.
func (p *Pin) AddResult(result Result) {
	if p == nil {
		return
	}
	if p.add(fmt.Sprint(result.Outcome)); !p.byChance {
		p.add(steady(result.Changes))
	}
}

// Sum returns the digest of all that was added.
func (p *Pin) Sum() string { return hex.EncodeToString(p.sum[:16]) }

func (p *Pin) add(texts ...string) {
	hash := sha256.New()
	hash.Write(p.sum[:])
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	hash.Sum(p.sum[:0])
}

// addPlan adds a plan's steps and its prediction, before any of it is masked.
func (p *Pin) addPlan(plan *Plan, predicted Result) {
	if p == nil {
		return
	}
	for _, step := range plan.steps {
		if p.add(step.summary); step.texts != nil {
			p.AddContent(step.texts...)
		}
	}
	p.AddResult(predicted)
}

// steady prints changes without what differs between equal predictions: the order of keys, and a command's pid.
func steady(v data.Value) string {
	m, ok := v.(*data.Map)
	if !ok {
		return data.Repr(v)
	}
	var pairs []string
	for key, value := range m.All() {
		if key != "pid" || !m.Has("retcode") {
			pairs = append(pairs, data.Repr(key)+": "+steady(value))
		}
	}
	slices.Sort(pairs)
	return "{" + strings.Join(pairs, ", ") + "}"
}
