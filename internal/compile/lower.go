package compile

import (
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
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
