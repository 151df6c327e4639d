package engine

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// doubt is why something may differ in the run, and the words by which a template can read it.
type doubt struct {
	words string // a regular expression
	why   string
}

const always = "" // a doubt without words concerns every template

var compiledWords memo.Table

func (d doubt) concerns(texts []string) bool {
	words, _ := memo.Get(&compiledWords, d.words, func() (*regexp.Regexp, error) { return regexp.MustCompile(d.words), nil })
	return d.words == always || slices.ContainsFunc(texts, words.MatchString)
}

func doubtsOf(g *graph, limits Limits) (doubts []doubt) {
	const throughEither = `|\bmatch\.|\bconfig\.(get|option|items)\b`
	add := func(words, why string) {
		doubts = append(doubts, doubt{words + throughEither, why})
	}
	if limits.NoPillar {
		add(`\bpillar\b`, "the config names no source of pillar")
	}
	if i := slices.IndexFunc(g.nodes, func(n *node) bool { return n.reloadPillar }); i >= 0 {
		add(`\bpillar\b`, fmt.Sprintf("%q reloads the pillar", g.nodes[i].id))
	}
	if i := slices.IndexFunc(g.nodes, (*node).setsGrains); i >= 0 {
		add(`\bgrains?\b`, fmt.Sprintf("%q may change the grains", g.nodes[i].id))
	}
	return doubts
}

func (n *node) setsGrains() bool {
	caller, calls := n.bound.(state.Caller)
	return n.reloadGrains || n.function.Is(state.SetsGrains) ||
		calls && slices.ContainsFunc(caller.Calls(), func(call state.Call) bool { return module.Lookup(call.Function).Is(module.SetsGrains) })
}

// firstDoubt returns the reason of the first doubt that concerns a template made of these texts, or "".
func firstDoubt(doubts []doubt, texts []string) string {
	for _, doubt := range doubts {
		if doubt.concerns(texts) {
			return doubt.why
		}
	}
	return ""
}
