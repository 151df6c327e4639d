package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/site/gitcmd"
	"github.com/xssh/xssh/internal/site/gitfs"
)

// Site is the source of the commit of the site's own work tree.
const Site = "site"

// Commit is a commit that a run has read.
type Commit struct {
	Source string // [Site], or a remote's address
	Ref    string // the branch, tag or id that led to it; empty for a detached work tree, and for any in the history
	ID     string
	Dirty  bool // the work tree had changes that were not committed
}

// Commits returns the commit of the site's work tree, if it has one, and then those of its remotes.
func Commits(head gitcmd.Head, remotes []gitfs.Commit) (commits []Commit) {
	if head.Commit != "" {
		commits = append(commits, Commit{Site, head.Branch, head.Commit, head.Dirty})
	}
	for _, used := range remotes {
		commits = append(commits, Commit{Source: used.Remote, Ref: used.Ref, ID: used.ID})
	}
	return commits
}

// Place says where the commit came from, for people.
func (c Commit) Place() string {
	if c.Ref == "" || c.Ref == c.ID {
		return c.Source
	}
	return c.Source + " " + c.Ref
}

// Version is the id, marked as git describe marks a dirty one.
func (c Commit) Version() string {
	if c.Dirty {
		return c.ID + "-dirty"
	}
	return c.ID
}

func encodeCommits(commits []Commit) *data.List {
	list := new(data.List)
	for _, c := range commits {
		list.Append(data.NewMap("source", c.Source, "ref", c.Ref, "commit", c.ID, "dirty", c.Dirty))
	}
	return list
}

func (f *fields) commits(doc *data.Map) (commits []Commit) {
	items, ok := data.Items(doc.Get("commits"))
	f.require(ok || !doc.Has("commits"), doc, "commits")
	for _, item := range items {
		m, _ := item.(*data.Map)
		commits = append(commits, Commit{field[string](f, m, "source"), field[string](f, m, "ref"), field[string](f, m, "commit"), field[bool](f, m, "dirty")})
	}
	return commits
}

// addCommits keeps both if two shards have read different commits of one ref.
func (r *Run) addCommits(commits []Commit) {
	for _, c := range commits {
		if !slices.Contains(r.Commits, c) {
			r.Commits = append(r.Commits, c)
		}
	}
}

// markdownCommits leaves most of a comment's room to the differences.
func (r *Run) markdownCommits(b *strings.Builder) {
	const most = 30
	for _, c := range r.Commits[:min(most, len(r.Commits))] {
		fmt.Fprintf(b, "- From %s at %s\n", codeSpan(c.Place()), codeSpan(c.Version()))
	}
	if len(r.Commits) > most {
		fmt.Fprintf(b, "- From %d more commits, which the JSON report lists\n", len(r.Commits)-most)
	}
}

type junitProperties struct {
	Items []junitProperty `xml:"property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// junitCommits returns nil if there are none.
func (r *Run) junitCommits() *junitProperties {
	if r.Commits == nil {
		return nil
	}
	properties := new(junitProperties)
	for _, c := range r.Commits {
		properties.Items = append(properties.Items, junitProperty{"commit of " + printable.Line(c.Place()), c.Version()})
	}
	return properties
}
