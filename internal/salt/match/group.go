package match

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// Groups returns the groups that the host is in: nodegroups in config order, then its inventory groups.
func Groups(s Subject) ([]string, error) {
	if fault := s.Opts.Text("inventory_fault"); fault != "" {
		return nil, errors.New(fault)
	}
	var names []string
	nodegroups := s.Opts.Map("nodegroups")
	for _, key := range nodegroups.Keys() {
		member, err := Matches("nodegroup", data.Str(key), s)
		if err != nil && !errors.Is(err, ErrUnknownGroup) {
			return nil, err
		}
		if member {
			names = append(names, data.Str(key))
		}
	}
	for _, name := range s.Groups {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// UnknownGroupError matches [ErrUnknownGroup]. Hint is empty unless some group has a similar name.
type UnknownGroupError struct{ Name, Hint string }

func (e *UnknownGroupError) Error() string {
	return fmt.Sprintf("%v %q%s", ErrUnknownGroup, e.Name, e.Hint)
}

func (e *UnknownGroupError) Unwrap() error { return ErrUnknownGroup }

// inGroup unites the nodegroup and the inventory group of one name.
func (e evaluation) inGroup(name string) (bool, error) {
	definition, defined := nodegroup(e.Opts.Map("nodegroups"), name)
	if !defined {
		listed, err := e.inInventoryGroup(name)
		if listed || err != nil || e.Opts.Map("inventory_groups").Has(name) {
			return listed, err
		}
		return false, &UnknownGroupError{name, diag.Suggest(name, groupNames(e.Opts))}
	}
	if slices.Contains(e.openGroups, name) {
		return false, malformed("N@"+name, "the nodegroup contains itself: %s -> %s", strings.Join(e.openGroups, " -> "), name)
	}
	words := groupWords(definition)
	if len(words) == 0 {
		return e.inInventoryGroup(name)
	}
	test, err := parseWordsOnce(words)
	if err != nil {
		return false, fmt.Errorf("nodegroup %s: %w", name, err)
	}
	e.openGroups = append(e.openGroups, name)
	listed := func(e evaluation) (bool, error) { return e.inInventoryGroup(name) }
	return combine(test, listed, true)(e)
}

func (e evaluation) inInventoryGroup(name string) (bool, error) {
	switch fault := e.Opts.Text("inventory_fault"); {
	case slices.Contains(e.Groups, name):
		return true, nil
	case fault != "":
		return false, fmt.Errorf("%w N@%s: %s", ErrUndecided, name, fault)
	case e.GroupsUnknown && e.Opts.Map("inventory_groups").Has(name):
		return false, fmt.Errorf("%w N@%s: the groups of %s are not known here", ErrUndecided, name, e.ID)
	}
	return false, nil
}

// nodegroup also finds a name that YAML read as a number.
func nodegroup(nodegroups *data.Map, name string) (data.Value, bool) {
	if definition, ok := nodegroups.Lookup(name); ok {
		return definition, true
	}
	for key, definition := range nodegroups.All() {
		if data.Str(key) == name {
			return definition, true
		}
	}
	return nil, false
}

func groupNames(opts *data.Map) []string {
	var names []string
	for _, key := range slices.Concat(opts.Map("nodegroups").Keys(), opts.Map("inventory_groups").Keys()) {
		names = append(names, data.Str(key))
	}
	return names
}

// groupWords returns a nodegroup as a compound expression. One without
// operators, stars or engines is a list of ids, or else a regular expression.
func groupWords(definition data.Value) []string {
	var words []string
	if items, ok := data.Items(definition); ok {
		for _, item := range items {
			words = append(words, data.Str(item))
		}
	} else if definition != nil {
		words = strings.Fields(data.Str(definition))
	}
	isExpression := func(word string) bool {
		return isOperator(word) || strings.Contains(word, "*") || len(word) > 1 && word[1] == '@' && 'A' <= word[0] && word[0] <= 'Z'
	}
	if len(words) == 0 || slices.ContainsFunc(words, isExpression) {
		return words
	}
	joined := strings.Join(words, ",")
	if strings.ContainsAny(joined, `([{\?}])`) {
		return []string{"E@" + joined}
	}
	return []string{"L@" + joined}
}
