package serializer

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/xssh/xssh/data"
)

type tomlFormat struct{}

func (*tomlFormat) Dump(v data.Value) (string, error) {
	if _, ok := v.(*data.Map); !ok {
		return "", fmt.Errorf("TOML holds a map, not %s", data.TypeName(v))
	}
	table, err := plain(v)
	if err != nil {
		return "", err
	}
	text, err := toml.Marshal(table)
	return strings.TrimSuffix(string(text), "\n"), err
}

// plain converts to Go's own maps and slices, without the keys that are null, which TOML lacks.
func plain(v data.Value) (_ any, err error) {
	switch v := v.(type) {
	case nil:
		return nil, errors.New("TOML cannot hold a null in a list")
	case *big.Int: // the library would write it as text
		return nil, errors.New("TOML cannot hold an integer of more than 64 bits")
	case *data.Map:
		table := map[string]any{}
		for key, value := range v.All() {
			if value == nil {
				continue
			}
			if table[data.Str(key)], err = plain(value); err != nil {
				return nil, err
			}
		}
		return table, nil
	}
	items, ok := data.Items(v)
	if !ok {
		return v, nil
	}
	array := make([]any, len(items))
	for i, item := range items {
		if array[i], err = plain(item); err != nil {
			return nil, err
		}
	}
	return array, nil
}

func (*tomlFormat) Load(name, text string) (data.Value, error) {
	table := map[string]any{}
	if err := toml.Unmarshal([]byte(text), &table); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data.From(table), nil
}
