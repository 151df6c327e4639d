// Package match decides whether a target expression picks a host.
package match

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/ipaddr"
	"github.com/xssh/xssh/internal/compat/pyre"
)

// Target picks hosts. Kind is a matcher, such as glob or compound.
type Target struct{ Kind, Expression string }

// NeedsPillar reports whether the target picks hosts by their pillar.
func (t Target) NeedsPillar() bool {
	isPillarWord := func(word string) bool {
		engine, _, found := strings.Cut(word, "@")
		return found && len(engine) <= 2 && strings.IndexAny(engine, "IJ") == 0
	}
	return strings.Contains(t.Kind, "pillar") ||
		t.Kind == "compound" && slices.ContainsFunc(strings.Fields(t.Expression), isPillarWord)
}

// Subject is the host being matched.
type Subject struct {
	data.Target
	Pillar *data.Map
	// Opts holds "nodegroups" (name to expression or list), "inventory_groups" (a map whose keys are
	// all groups that the roster and the inventory define) and "inventory_fault" (why that map is incomplete).
	Opts *data.Map
	// Delimiter separates keys for the grain and pillar kinds. It defaults to a colon.
	Delimiter string
	// These say that the host may be in more groups than its Target lists, or have other grains.
	GroupsUnknown, GrainsUnknown bool
	// MoreGrains says that the grains in Target are certain, and that the host has others besides.
	MoreGrains bool
}

// ErrUndecided means that the answer depends on what is not known of the host.
var ErrUndecided = errors.New("cannot tell whether the host matches")

// The faults that a template takes as "no match", and a top file and the command line refuse.
var (
	ErrUnknownGroup = errors.New("there is no group")
	ErrMalformed    = errors.New("malformed target")
)

var kinds = []string{
	"compound", "glob", "grain", "grain_pcre", "ipcidr", "list", "nodegroup", "pcre", "pillar", "pillar_exact", "pillar_pcre",
}

// Matches applies a matcher: glob, pcre, list, grain, grain_pcre, pillar, pillar_pcre, pillar_exact,
// ipcidr, nodegroup or compound. A broken expression is false, as in Salt; an unknown kind or group is an error.
func Matches(kind, expression string, s Subject) (bool, error) {
	matched, err := Strict(kind, expression, s)
	if errors.Is(err, ErrMalformed) {
		return false, nil
	}
	return matched, err
}

// Strict is Matches, but reports a broken expression as [ErrMalformed].
func Strict(kind, expression string, s Subject) (bool, error) {
	return Parse(kind, expression, s.Delimiter).Matches(&s)
}

// Expression is a parsed target, for testing many hosts. It is safe for concurrent use.
type Expression struct {
	test predicate
	err  error
}

// Parse parses an expression, once a process. What is wrong with it is reported by its Matches.
func Parse(kind, expression, delimiter string) Expression {
	type key struct{ kind, expression, delimiter string }
	test, err := memo.Get(&parsed, key{kind, expression, delimiter}, func() (predicate, error) { return parse(kind, expression, delimiter) })
	return Expression{test, err}
}

// Matches is [Strict] for a parsed expression.
func (x Expression) Matches(s *Subject) (bool, error) {
	if x.err != nil {
		return false, x.err
	}
	return x.test(evaluation{Subject: s})
}

// Words is Strict for a compound expression that is already split, so that a word may hold spaces.
func Words(words []string, s Subject) (bool, error) {
	test, err := parseWordsOnce(words)
	if err != nil {
		return false, err
	}
	return test(evaluation{Subject: &s})
}

// Validate says what is wrong with an expression typed on the command line.
func Validate(kind, expression string, opts *data.Map) error {
	// Operators never skip an operand, so any host brings out every fault.
	_, err := Strict(kind, expression, Subject{Opts: opts})
	return err
}

var parsed memo.Table

type predicate func(evaluation) (bool, error)

type evaluation struct {
	*Subject
	openGroups []string
	negated    bool             // it is under an odd number of nots
	asked      func(q Question) // may be nil
}

// Question is something that an expression asks about a host by name.
type Question struct {
	Grain   []string // the steps of a grain's path, of which the last may be part of the value
	IDs     []string // the ids of a list that is not in a nodegroup
	Negated bool     // a host that cannot answer is picked
}

// Questions returns the grains and ids that a valid expression names, also by way of nodegroups.
func Questions(kind, expression string, opts *data.Map) (questions []Question) {
	if x := Parse(kind, expression, ""); x.err == nil {
		_, _ = x.test(evaluation{Subject: &Subject{Opts: opts}, asked: func(q Question) { questions = append(questions, q) }})
	}
	return questions
}

func (e evaluation) ask(q Question) {
	if q.Negated = e.negated; e.asked != nil {
		e.asked(q)
	}
}

func malformed(expression, format string, args ...any) error {
	return fmt.Errorf("%w %q: %s", ErrMalformed, expression, fmt.Sprintf(format, args...))
}

func parse(kind, expression, delimiter string) (predicate, error) {
	switch kind {
	case "compound":
		return parseWords(strings.Fields(expression))
	case "glob":
		return func(e evaluation) (bool, error) { return glob.Match(expression, e.ID), nil }, nil
	case "list":
		ids := map[string]bool{expression: true}
		list := strings.Split(expression, ",")
		for _, id := range list {
			ids[id] = true
		}
		return func(e evaluation) (bool, error) {
			if e.openGroups == nil {
				e.ask(Question{IDs: list})
			}
			return ids[e.ID], nil
		}, nil
	case "pcre":
		return parseRegexp(expression)
	case "ipcidr":
		return parseNetwork(expression)
	case "nodegroup":
		return func(e evaluation) (bool, error) { return e.inGroup(expression) }, nil
	case "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact":
		return parseKeyValue(kind, expression, delimiter)
	}
	return nil, fmt.Errorf("there is no matcher %q%s", kind, diag.Suggest(kind, kinds))
}

func parseRegexp(expression string) (predicate, error) {
	pattern, err := pyre.Compile(expression, 0)
	if err != nil {
		return nil, fmt.Errorf("target %q: %w", expression, err)
	}
	return func(e evaluation) (bool, error) {
		found, err := pattern.Match(e.ID)
		return found != nil, err
	}, nil
}

func parseNetwork(expression string) (predicate, error) {
	parsed, ok := ipaddr.Parse(expression)
	if !ok {
		return nil, malformed(expression, "it is neither an address nor a network")
	}
	network := parsed.Network()
	if network.Addr() != parsed.Addr.WithZone("") {
		return nil, malformed(expression, "it has host bits set; the network is %s", network)
	}
	grain := "ipv6"
	if network.Addr().Is4() {
		grain = "ipv4"
	}
	path := []string{grain}
	return func(e evaluation) (bool, error) {
		if e.ask(Question{Grain: path}); e.GrainsUnknown || e.MoreGrains && !e.Grains.Has(grain) {
			return false, ErrUndecided
		}
		return slices.ContainsFunc(itemsOrSelf(e.Grains.Get(grain)), func(item data.Value) bool {
			address, err := netip.ParseAddr(data.Str(item))
			return err == nil && network.Contains(address.WithZone(""))
		}), nil
	}, nil
}

func itemsOrSelf(v data.Value) []data.Value {
	if items, ok := data.Items(v); ok {
		return items
	}
	return []data.Value{v}
}
