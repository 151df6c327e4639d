package grains

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// Edit is a change to one top-level grain, worked out but not yet saved.
type Edit struct {
	Key    string
	Value  data.Value
	Delete bool
}

// assign returns the edit that gives the grain at path a value. Without force
// it refuses to replace a map or list, or to put one in the place of a plain value.
func assign(env *module.Env, path, delimiter string, value data.Value, force bool) (Edit, error) {
	if old, _ := nested.Get(env.Grains, path, delimiter); old != nil && !force && (isContainer(old) || isContainer(value)) {
		return Edit{}, fmt.Errorf("the grain %s is %s: use force=True to replace it with %s", path, data.TypeName(old), data.TypeName(value))
	}
	return rewrite(env, path, delimiter, force, func(parent *data.Map, key data.Value) { parent.Set(key, value) })
}

// unset returns the edit that removes the grain at path, or with keepKey makes it null.
func unset(env *module.Env, path, delimiter string, keepKey, force bool) (Edit, error) {
	edit, err := assign(env, path, delimiter, nil, force)
	if err != nil || keepKey {
		return edit, err
	}
	return rewrite(env, path, delimiter, force, func(parent *data.Map, key data.Value) { parent.Delete(key) })
}

// listAt returns a copy of the list at path, which is empty if there is no such
// grain. With convert, a plain value counts as a list of itself.
func listAt(env *module.Env, path, delimiter string, convert bool) (*data.List, error) {
	value, _ := nested.Get(env.Grains, path, delimiter)
	if list, ok := value.(*data.List); ok {
		return data.Clone(list), nil
	}
	switch {
	case convert && value != nil:
		return data.NewList(value), nil
	case data.Truth(value):
		return nil, fmt.Errorf("the grain %s is %s, not a list", path, data.TypeName(value))
	}
	return new(data.List), nil
}

func isContainer(value data.Value) bool {
	_, isMap := value.(*data.Map)
	_, isList := data.Items(value)
	return isMap || isList
}

func rewrite(env *module.Env, path, delimiter string, force bool, change func(parent *data.Map, key data.Value)) (Edit, error) {
	steps := strings.Split(path, delimiter)
	root := new(data.Map)
	if top, ok := env.Grains.Lookup(steps[0]); ok {
		root.Set(steps[0], data.Clone(top))
	}
	parent := root
	for i, step := range steps[:len(steps)-1] {
		key, next := keyIn(parent, step), steps[i+1]
		switch inner := parent.Get(key).(type) {
		case *data.Map:
			parent = inner
		case *data.List:
			parent = holderIn(inner, next)
		default:
			if inner != nil && inner != next && !force {
				return Edit{}, fmt.Errorf("the grain %s is %s: use force=True to make it a map", strings.Join(steps[:i+1], delimiter), data.TypeName(inner))
			}
			parent.Set(key, new(data.Map))
			parent = parent.Map(key)
		}
	}
	change(parent, keyIn(parent, steps[len(steps)-1]))
	return Edit{Key: steps[0], Value: root.Get(steps[0]), Delete: !root.Has(steps[0])}, nil
}

// keyIn returns the key that a step of a path names, which may be a number, as in ports:80.
func keyIn(parent *data.Map, step string) data.Value {
	if !parent.Has(step) {
		for key := range parent.All() {
			if data.Str(key) == step {
				return key
			}
		}
	}
	return step
}

// holderIn returns the map in a list that holds key, making one if need be.
func holderIn(list *data.List, key string) *data.Map {
	i := slices.IndexFunc(list.Items, func(item data.Value) bool {
		m, _ := item.(*data.Map)
		return m.Has(keyIn(m, key)) || data.Equal(item, key)
	})
	if i < 0 {
		i = len(list.Items)
		list.Append(key)
	}
	if _, ok := list.Items[i].(*data.Map); !ok {
		list.Items[i] = new(data.Map)
	}
	return list.Items[i].(*data.Map)
}

type editedKey struct{}

// edited is the top-level grains that this run has saved, each with whether it was deleted. Parallel states share it.
func edited(env *module.Env) *sync.Map {
	keys, _ := memo.Get(env.Memo, editedKey{}, func() (*sync.Map, error) { return new(sync.Map), nil })
	return keys
}

// catchUp reads back the grains that this run has saved. A parallel state has its own copy
// of the grains, and an edit made from an old copy would undo another state's.
func catchUp(env *module.Env) error {
	read := sync.OnceValues(func() (*data.Map, error) { return grains.Saved(env.Opts) })
	for key, deleted := range edited(env).Range {
		saved, err := read()
		if err != nil {
			return err
		}
		if value, ok := saved.Lookup(key); ok {
			env.Grains.Set(key, value)
		} else if deleted == true {
			env.Grains.Delete(key)
		}
	}
	return nil
}

// Lock waits for a function's turn at the grains file, and reads back the edits made before it.
func Lock(ctx context.Context, env *module.Env) (unlock func(), err error) {
	_, unlock = hostfs.Lock(ctx, grains.FileOf(env.Opts))
	if err := catchUp(env); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Save writes edits to the host's grains file, and makes them count for the rest of the run.
// The caller is a [state.Editor] of the file, or holds [Lock].
func Save(ctx context.Context, env *module.Env, edits ...Edit) error {
	path := grains.FileOf(env.Opts)
	saved, err := grains.Saved(env.Opts)
	if err != nil {
		return err
	}
	apply(saved, edits)
	text, err := yamlio.Dump(saved, yamlio.Style{})
	if err != nil {
		return err
	}
	if err := hostfs.MkdirAll(ctx, filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := hostfs.Write(ctx, path, strings.NewReader(text), atomicfile.Options{}); err != nil {
		return err
	}
	apply(env.Grains, edits)
	for _, edit := range edits {
		edited(env).Store(edit.Key, edit.Delete)
	}
	return nil
}

func apply(to *data.Map, edits []Edit) {
	for _, edit := range edits {
		if edit.Delete {
			to.Delete(edit.Key)
		} else {
			to.Set(edit.Key, data.Clone(edit.Value))
		}
	}
}
