package nested

import (
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/glob"
)

// Choice is the arguments that grains.filter_by and pillar.filter_by share.
type Choice struct {
	Merge   data.Value `arg:"merge"`   // A map to merge over what was picked.
	Default data.Value `arg:"default"` // The key to pick if none matches.
	Base    data.Value `arg:"base"`    // The key of a map to merge under what was picked.
}

// FilterBy picks from table the entry whose key, a glob, matches the value at path in facts.
func FilterBy(table *data.Map, facts data.Value, path string, choice Choice) (data.Value, error) {
	var picked data.Value
	if fact, ok := Get(facts, path, ":"); ok {
		picked = firstMatch(table, fact)
	}
	if picked == nil {
		picked = table.Get(choice.Default)
	}
	if base, ok := table.Lookup(choice.Base); ok && data.Truth(choice.Base) {
		baseMap, baseIsMap := base.(*data.Map)
		pickedMap, pickedIsMap := picked.(*data.Map)
		switch {
		case picked == nil:
			picked = base
		case baseIsMap && !pickedIsMap:
			return nil, errors.New("the base entry is a map, so the picked entry must be one too")
		case baseIsMap:
			picked = Update(data.Clone(baseMap), pickedMap, false)
		}
	}
	if !data.Truth(choice.Merge) {
		return picked, nil
	}
	over, ok := choice.Merge.(*data.Map)
	if !ok {
		return nil, errors.New("merge must be a map, not " + data.TypeName(choice.Merge))
	}
	if picked == nil {
		return over, nil
	}
	pickedMap, ok := picked.(*data.Map)
	if !ok {
		return nil, errors.New("cannot merge a map over " + data.TypeName(picked))
	}
	// In place, as in Salt: map files rely on seeing the merge in their table.
	return Update(pickedMap, data.Clone(over), false), nil
}

func firstMatch(table *data.Map, fact data.Value) data.Value {
	candidates := []data.Value{fact}
	if list, ok := fact.(*data.List); ok {
		candidates = list.Items
	}
	for _, candidate := range candidates {
		text := data.Str(candidate)
		for key, entry := range table.All() {
			if pattern := data.Str(key); pattern == text || glob.Match(pattern, text) {
				if entry != nil {
					return entry
				}
				break
			}
		}
	}
	return nil
}
