package compile

import (
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/state"
)

// declaration is what an SLS says under one id.
type declaration struct {
	id           string
	sls, saltenv string
	includedFrom []string // the nearest first
	blocks       []*block
	pos          diag.Pos
}

// block is one state module's part of a declaration. Its arguments are maps,
// and a string that names the function.
type block struct {
	module string
	args   []data.Value
	pos    diag.Pos
	shared bool // its args are still another block's
}

func (d *declaration) block(module string) *block {
	for _, b := range d.blocks {
		if b.module == module {
			return b
		}
	}
	return nil
}

func (d *declaration) setOrigin(m *data.Map) {
	if d.sls != "" {
		m.Set("__sls__", d.sls)
	}
	m.Set("__env__", d.saltenv)
	if len(d.includedFrom) > 0 {
		m.Set("__sls_included_from__", d.includedFrom)
	}
}

// clone returns a copy whose blocks share their arguments until [block.unshare].
func (d *declaration) clone() *declaration {
	copied := *d
	copied.blocks = make([]*block, len(d.blocks))
	for i, b := range d.blocks {
		copied.blocks[i] = &block{module: b.module, args: b.args, pos: b.pos, shared: true}
	}
	return &copied
}

// unshare copies what compiling changes: the list of arguments, and the requisites in it.
func (b *block) unshare() {
	if !b.shared {
		return
	}
	b.args, b.shared = slices.Clone(b.args), false
	for at, argument := range b.args {
		if hasRequisite(argument) {
			b.args[at] = data.Clone(argument)
		}
	}
}

func hasRequisite(argument data.Value) bool {
	pairs, _ := argument.(*data.Map)
	for key := range pairs.All() {
		if slices.Contains(state.Requisites, data.Str(key)) {
			return true
		}
	}
	return false
}

// first returns the first key of an argument and its value. The key is "" if the argument is no map.
func first(argument data.Value) (string, data.Value) {
	pairs, _ := argument.(*data.Map)
	for key, value := range pairs.All() {
		return data.Str(key), value
	}
	return "", nil
}

func (b *block) has(name string) bool {
	return slices.ContainsFunc(b.args, func(argument data.Value) bool {
		key, _ := first(argument)
		return key == name
	})
}
