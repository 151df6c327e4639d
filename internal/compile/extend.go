package compile

import (
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/state"
)

func (t *tree) extend(extension *declaration) {
	target := t.byID[extension.id]
	if target == nil && len(extension.blocks) > 0 {
		var err error
		if target, err = t.findOne(reference{extension.blocks[0].module, extension.id}); err != nil {
			t.faults = append(t.faults, diag.Errorf(extension.pos, "cannot extend %q, which %w", extension.id, err))
			return
		}
	}
	if t.inExcludedSLS(extension) {
		return
	}
	for _, addition := range extension.blocks {
		b := target.block(addition.module)
		if b == nil {
			target.blocks = append(target.blocks, addition)
			continue
		}
		addition.unshare() // later merges add to its requisites
		for _, argument := range addition.args {
			b.merge(argument)
		}
	}
}

// merge lays an argument over the block's own. Requisites are joined, and all else is replaced.
func (b *block) merge(argument data.Value) {
	b.unshare()
	key, value := first(argument)
	_, isFunction := argument.(string)
	merged := false
	for i, own := range b.args {
		_, ownIsFunction := own.(string)
		ownKey, ownValue := first(own)
		same := isFunction && ownIsFunction || key != "" && key == ownKey || key == "name" && ownKey == "names"
		if !same {
			continue
		}
		merged = true
		list, isList := ownValue.(*data.List)
		if items, ok := data.Items(value); isList && (ok || value == nil) && slices.Contains(state.Requisites, key) {
			list.Items = append(list.Items, items...)
		} else {
			b.args[i] = argument
		}
	}
	if !merged {
		b.args = append(b.args, argument)
	}
}
