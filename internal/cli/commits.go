package cli

import (
	"context"

	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/site"
)

// noteHead looks at the site's work tree beside the run, if a report will name its commit.
func (in invocation) noteHead(ctx context.Context, place *site.Site) {
	if in.flags.reports != nil {
		go func() { _, _ = place.Head(context.WithoutCancel(ctx)) }() // the site keeps the answer
	}
}

// commitsOf returns the commits that a run has read, if a report will name them. The site may be nil.
func (in invocation) commitsOf(place *site.Site) []report.Commit {
	if in.flags.reports == nil || place == nil {
		return nil
	}
	head, err := place.Head(context.Background()) // an interrupted run has a report too
	if err != nil {
		place.Log.Warn("the report names no commit of the site: " + err.Error())
	}
	return report.Commits(head, place.Git.Used())
}
