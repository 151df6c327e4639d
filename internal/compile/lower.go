package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/salt/state"
)

// lower flattens each block into a chunk for each of its names, and sorts them.
func lower(declarations []*declaration) ([]state.Chunk, error) {
	chunks := make([]state.Chunk, 0, len(declarations))
	var errs []error
	for _, d := range declarations {
		for _, b := range d.blocks {
			low, names, function := flatten(d, b)
			if function == "" {
				continue
			}
			lows, err := expandNames(low, names)
			if err != nil {
				errs = append(errs, diag.Errorf(b.pos, "%q: %w", d.id, err))
			}
			for _, low := range lows {
				low.Set("fun", function)
				chunks = append(chunks, state.Chunk{Low: low, Pos: b.pos, IDPos: d.pos})
			}
		}
	}
	return sortChunks(chunks), errors.Join(errs...)
}

func flatten(d *declaration, b *block) (low *data.Map, names []data.Value, function string) {
	const ownKeys = 6
	low = data.MakeMap(ownKeys + len(b.args))
	low.Set("state", b.module)
	low.Set("name", d.id)
	d.setOrigin(low)
	low.Set("__id__", d.id)
	for _, argument := range b.args {
		if text, ok := argument.(string); ok {
			function = text
		}
		pairs, _ := argument.(*data.Map)
		for key, value := range pairs.All() {
			switch _, isText := value.(string); {
			case key == "names":
				items, _ := data.Items(value)
				names = append(names, items...)
			case key == "state":
			case key == "name" && !isText:
				low.Set(key, d.id)
			default:
				low.Set(key, value)
			}
		}
	}
	return low, names, function
}

func expandNames(low *data.Map, names []data.Value) ([]*data.Map, error) {
	if len(names) == 0 {
		return []*data.Map{low}, nil
	}
	var lows []*data.Map
	seen := make(map[string]bool, len(names))
	for _, entry := range names {
		identity := data.Repr(entry)
		if seen[identity] {
			continue
		}
		seen[identity] = true
		named := data.Clone(low)
		switch entry.(type) {
		case nil, *data.List:
			return nil, fmt.Errorf("an item of names must be a name, not %s", data.TypeName(entry))
		case *data.Map:
			name, value := first(entry)
			var own arg.Pairs
			if err := own.Decode(value); err != nil {
				return nil, fmt.Errorf("what stands under the name %q %w", name, err)
			}
			named.Set("name", name)
			named.Update(own.Map)
		default:
			named.Set("name", entry)
		}
		lows = append(lows, named)
		named.Set("name_order", len(lows))
	}
	return lows, nil
}

// sortChunks gives each chunk the number that Salt gives it, and sorts by that.
func sortChunks(chunks []state.Chunk) []state.Chunk {
	unordered := int64(1)
	for _, chunk := range chunks {
		if order, ok := chunk.Low.Get("order").(int64); ok && order >= unordered {
			unordered = order + 100
		}
	}
	type ranked struct {
		state.Chunk
		order float64
	}
	ranking := make([]ranked, len(chunks))
	for i, chunk := range chunks {
		ranking[i] = ranked{chunk, settleOrder(chunk.Low, unordered)}
	}
	tie := func(r ranked) string { return r.Low.Text("state") + r.Low.Text("name") + r.Low.Text("fun") }
	slices.SortStableFunc(ranking, func(a, b ranked) int {
		if order := cmp.Compare(a.order, b.order); order != 0 {
			return order
		}
		return strings.Compare(tie(a), tie(b))
	})
	for i, r := range ranking {
		chunks[i] = r.Chunk
	}
	return chunks
}

func settleOrder(low *data.Map, unordered int64) float64 {
	given, ok := low.Lookup("order")
	if !ok {
		low.Set("order", unordered)
		return float64(unordered)
	}
	last := float64(unordered + 1_000_000)
	order, whole := float64(unordered), true
	switch given := given.(type) {
	case int64:
		order = float64(given)
	case float64:
		order, whole = given, false
	case string:
		switch given {
		case "first":
			order = 0
		case "last":
			order = last
		}
	}
	if place, ok := low.Get("name_order").(int64); ok {
		order, whole = order+float64(place)/10000, false
		low.Delete("name_order")
	}
	if order < 0 {
		order += last
	}
	if whole {
		low.Set("order", int64(order))
	} else {
		low.Set("order", order)
	}
	return order
}

// dropIdleRequisites removes those that are disabled, and those on an SLS that
// was read but left no state, which the engine could not tell from a misspelt one.
func (h *High) dropIdleRequisites(chunks []state.Chunk) {
	stateful := map[string]bool{}
	for _, chunk := range chunks {
		stateful[chunk.Low.Text("__sls__")] = true
		includers, _ := data.Items(chunk.Low.Get("__sls_included_from__"))
		for _, includer := range includers {
			stateful[data.Str(includer)] = true
		}
	}
	loaded, idleSLS := glob.NewIndex(h.loaded), map[string]bool{}
	idle := func(item data.Value) bool {
		module, name := first(item)
		if module != "sls" || stateful[data.Str(name)] {
			return false
		}
		pattern := data.Str(name)
		if _, known := idleSLS[pattern]; !known {
			matches := loaded.Matching(pattern)
			idleSLS[pattern] = len(matches) > 0 && !slices.ContainsFunc(matches, func(sls string) bool { return stateful[sls] })
		}
		return idleSLS[pattern]
	}
	for _, chunk := range chunks {
		for _, key := range state.Requisites {
			if slices.Contains(h.disabled, key) {
				chunk.Low.Delete(key)
			} else if list, ok := chunk.Low.Get(key).(*data.List); ok && slices.ContainsFunc(list.Items, idle) {
				chunk.Low.Set(key, slices.DeleteFunc(slices.Clone(list.Items), idle))
			}
		}
	}
}
