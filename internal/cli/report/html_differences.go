package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/salt/module"
)

type (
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

// sharedViews is empty for a function whose results are plain values, and for one host, whose own entry says it all.
func (r *Run) sharedViews() (views []sharedView) {
	const mostOpen, mostOpenLines = 6, 120
	function := module.Lookup(r.Function)
	if len(r.Hosts) == 1 || r.Steps == nil && !function.Is(module.ComparesCommit|module.ReportsDrift) && r.sls() == nil {
		return nil
	}
	for i, group := range r.shared() {
		view := sharedView{
			Count: len(group.Hosts), Names: strings.Join(output.Names(group.Hosts), ", "),
			Fails: rankOf(group) == 0, Differences: differenceViews(group.Differences),
		}
		lines := 0
		for _, difference := range view.Differences {
			lines += 2 + len(difference.Lines)
		}
		view.Open = i < mostOpen && lines <= mostOpenLines
		views = append(views, view)
	}
	return views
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
	return fmt.Sprint(differences[0].Title, andMore(len(differences)-1))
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
