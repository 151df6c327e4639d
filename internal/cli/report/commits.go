package report

import (
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/printable"
)

// Site is the source of the commit of the site's own work tree.
const Site = "site"

// Commit is a commit that a run has read.
type Commit struct {
	Source string // [Site], or a remote's address
	Ref    string // the branch, tag or id that led to it; empty for a detached work tree
	ID     string
	Dirty  bool // the work tree had changes that were not committed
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
