package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
)

type (
	sharedList struct {
		Title       string
		Shown, More []sharedView
		Absent      int // the targeted hosts of which it can say nothing
	}
	// sharedView is the differences that some hosts have in common.
	sharedView struct {
		Count       int
		Names       string
		Open, Fails bool
		Differences []differenceView
	}
	differenceView struct {
		Title string
		Fails bool
		Lines []lineView
	}
)

// sharedLists returns the failures and then the rest, so that neither crowds out the other. A function whose
// results are plain values has none, nor has a run of one host, whose own entry says it all.
func (r *Run) sharedLists() []sharedList {
	if len(r.Hosts) == 1 || r.Steps == nil && !module.Lookup(r.Function).Is(module.ComparesCommit|module.ReportsDrift) && r.sls() == nil {
		return nil
	}
	lists := []sharedList{{Title: "Failures"}, {Title: r.sharedTitle()}}
	for _, group := range r.shared((*Host).tookPart) {
		lists[rankOf(group)].add(group)
	}
	for _, h := range r.Hosts {
		if !h.tookPart() {
			lists[1].Absent++
		}
	}
	return slices.DeleteFunc(lists, func(l sharedList) bool { return l.Shown == nil })
}

// tookPart is false for a host that was never reached. The page has sections for those.
func (h *Host) tookPart() bool {
	return outcome.AreStates(h.Return) || h.Status != controller.Unreachable && h.Status != controller.Skipped
}

func (l *sharedList) add(group output.Shared) {
	const mostShown, mostOpen, mostOpenLines = 10, 3, 120
	view := sharedView{
		Count: len(group.Hosts), Names: strings.Join(output.Names(group.Hosts), ", "),
		Fails: rankOf(group) == 0, Differences: differenceViews(group.Differences),
	}
	lines := 0
	for _, difference := range view.Differences {
		lines += 2 + len(difference.Lines)
	}
	view.Open = len(l.Shown) < mostOpen && lines <= mostOpenLines
	if len(l.Shown) < mostShown {
		l.Shown = append(l.Shown, view)
	} else {
		l.More = append(l.More, view)
	}
}

func (r *Run) sharedTitle() string {
	switch {
	case module.Lookup(r.Function).Is(module.ComparesCommit):
		return "Differences"
	case r.Test:
		return "Plan"
	}
	return "Changes"
}

// Summary names the first difference.
func (v sharedView) Summary() string { return summaryOf(v.Differences) }

func summaryOf(differences []differenceView) string {
	if len(differences) == 0 {
		return "no differences"
	}
	return differences[0].Title + andMore(len(differences)-1)
}

func differenceViews(differences []output.Difference) (views []differenceView) {
	for _, difference := range differences {
		view := differenceView{Title: difference.Title, Fails: isFailure(difference)}
		for _, line := range difference.Lines() {
			view.Lines = append(view.Lines, diffLine(line))
		}
		views = append(views, view)
	}
	return views
}

var diffClasses = map[byte]string{'@': "hunk", '+': "add", '-': "del"}

func diffLine(line string) lineView {
	line = cmp.Or(line, " ")
	return lineView{diffClasses[line[0]], line}
}
