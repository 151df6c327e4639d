package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

const (
	largestDiff = 2 << 20
	refusedDiff = "<not shown, as show_changes is False>"
)

func (c *comparer) env() *module.Env { return cmp.Or(c.after.Snapshot, c.before.Snapshot).env }

// compareAllParts pairs parts by their labels. A state's only file stays the same one under another name.
func (c *comparer) compareAllParts(old, now *State) {
	if slices.EqualFunc(old.Parts, now.Parts, func(a, b Part) bool { return a.Label == b.Label }) || len(old.Parts) == 1 && len(now.Parts) == 1 {
		for i := range now.Parts {
			c.compareParts("changed", old, now, &old.Parts[i], &now.Parts[i])
		}
		return
	}
	former := map[string][]*Part{}
	for i := range old.Parts {
		former[old.Parts[i].Label] = append(former[old.Parts[i].Label], &old.Parts[i])
	}
	take := func(label string) (part *Part) {
		if left := former[label]; len(left) > 0 {
			part, former[label] = left[0], left[1:]
		}
		return part
	}
	for i := range now.Parts {
		c.compareParts("changed", old, now, take(now.Parts[i].Label), &now.Parts[i])
	}
	for _, part := range old.Parts {
		if gone := take(part.Label); gone != nil {
			c.compareParts("changed", old, now, gone, nil)
		}
	}
}

// compareParts takes nil for a part that one side lacks, and for the state of that side.
func (c *comparer) compareParts(verb string, oldState, s *State, old, now *Part) {
	switch {
	case now == nil:
		if !old.silent || old.Text != "" || old.Source.Path != "" {
			c.report(verb, s, old.Label, Quoted("it is no longer there"))
		}
	case now.Err != nil:
		if old != nil && old.Err != nil {
			c.unknown.Set(s.ID(), true)
			why := "it fails on both sides"
			if old.inputs() != now.inputs() {
				c.differs, why = true, why+", and what it may read has changed"
			}
			c.say("unknown", s, now.Label, Quoted(why))
		}
		if old == nil || old.Err == nil || Fault(c.move.Restore(old.Err.Error())) != Fault(now.Err.Error()) {
			c.report(verb, s, now.Label, Quoted("it fails"))
		}
	case now.hidden() || old != nil && old.hidden():
		c.compareUnknown(oldState, s, old, now)
	case old == nil && now.silent && now.Text == "" && now.Source.Path == "":
	case old == nil || old.Err != nil:
		c.report(verb, s, now.Label, c.contentDiff(oldState, s, &Part{}, now))
	case !c.sameContent(old, now):
		c.report(verb, s, now.Label, c.contentDiff(oldState, s, old, now))
	case old.Info.Mode&0o100 != now.Info.Mode&0o100 && keepsMode(s): // git keeps no other bit
		c.report(verb, s, now.Label, "-"+old.Info.Mode.String()+"\n+"+now.Info.Mode.String()+"\n")
	case old.inputs() != now.inputs():
		c.differs = true
		c.unknown.Set(s.ID(), true)
		c.say("unknown", s, now.Label, Quoted(cmp.Or(now.Unknown, old.Unknown)+", and what it may read has changed"))
	}
}

// hidden reports whether nothing is known of a part's content.
func (p *Part) hidden() bool { return p.Unknown != "" && !p.silent }

// Rendered reports whether a part has its content, though an earlier state of the run may yet change that.
func (p *Part) Rendered() bool { return p.Unknown == "" || p.silent && p.Inputs != nil }

func (p *Part) inputs() string {
	if p.Inputs == nil {
		return ""
	}
	return p.Inputs()
}

func (c *comparer) compareUnknown(oldState, s *State, old, now *Part) {
	c.unknown.Set(s.ID(), true)
	why := now.Unknown
	if !now.hidden() {
		why = "before, " + old.Unknown
	}
	both := old != nil && old.hidden() && now.hidden()
	if both && old.inputs() == now.inputs() {
		c.say("unknown", s, now.Label, Quoted(why+"; nothing that it may read has changed"))
		return
	}
	c.differs = true
	lines := Quoted(why + ", and what it may read has changed")
	if both && old.Text != now.Text {
		lines = Quoted(why+", and its template has changed:") + c.contentDiff(oldState, s, old, now)
	}
	c.say("unknown", s, now.Label, lines)
}

func (c *comparer) sameContent(old, now *Part) bool {
	switch {
	case old.Source.Path != "" && now.Source.Path != "":
		return old.Info.SHA256 == now.Info.SHA256
	case old.Source.Path != "":
		return old.Info.SHA256 == sumOf(now.Text)
	case now.Source.Path != "":
		return now.Info.SHA256 == sumOf(old.Text)
	}
	return old.Text == now.Text || c.move.Restore(old.Text) == now.Text
}

func keepsMode(s *State) bool {
	return strings.EqualFold(s.Low.Text("mode"), "keep") || strings.EqualFold(s.Low.Text("file_mode"), "keep")
}

// contentDiff shows no more than a dry run of the state would.
func (c *comparer) contentDiff(oldState, s *State, old, now *Part) string {
	switch {
	case refusesDiff(oldState) || refusesDiff(s):
		return Quoted(refusedDiff)
	case data.Truth(c.env().Opts.Get("obfuscate_templates")):
		return Quoted("<not shown, as obfuscate_templates is set>")
	case max(old.Info.Size, now.Info.Size, int64(len(old.Text)), int64(len(now.Text))) > largestDiff:
		return Quoted("<not shown, as the file is large>")
	}
	before, err := c.before.Content(c.ctx, *old)
	after, afterErr := c.after.Content(c.ctx, *now)
	if err := cmp.Or(err, afterErr); err != nil {
		return Quoted("<not shown: " + err.Error() + ">")
	}
	if textdiff.IsBinary(before) || textdiff.IsBinary(after) {
		return Quoted("<not shown, as the file is binary>")
	}
	env, sensitivity := c.env(), state.Ordinary
	if old.ReadSecret || now.ReadSecret || env.Secrets.Holds(before) || env.Secrets.Holds(after) {
		sensitivity = state.Secret
	} else if isPrivate(oldState) || isPrivate(s) {
		sensitivity = state.Private
	}
	ctx := state.WithRunning(c.ctx, state.Running{Chunk: s.Chunk})
	return hunksOf(state.Shown(ctx, env, textdiff.Unified(c.move.Restore(before), after), sensitivity))
}

// hunksOf returns a diff less its empty heading, or what stands in its place.
func hunksOf(diff string) string {
	if hunks, ok := strings.CutPrefix(diff, "--- \n+++ \n"); ok || diff == "" {
		return hunks
	}
	return Quoted(diff)
}

func refusesDiff(s *State) bool {
	return s != nil && slices.ContainsFunc([]string{"show_changes", "show_diff"}, func(key string) bool {
		shown := true
		return s.Low.Get(key) != nil && arg.Decode(&shown, s.Low.Get(key)) == nil && !shown
	})
}

// isPrivate reports whether a state gives pillar data to a file that it closes to other users.
func isPrivate(s *State) bool {
	const othersRead = 0o004
	var mode arg.Mode
	if s == nil || s.Low.Get("contents_pillar") == nil && s.Low.Get("dataset_pillar") == nil {
		return false
	}
	// A state that decodes its data has no mode, and is mostly for keys.
	return s.Bound != nil && !s.Function.Spec().Takes("mode") || mode.Decode(s.Low.Get("mode")) == nil && mode.Set && mode.Bits&othersRead == 0
}
