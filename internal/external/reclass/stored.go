package reclass

import (
	"maps"
	"slices"
)

// Dirs implements [external.Stored].
func (inv *Inventory) Dirs() []string {
	return slices.AppendSeq([]string{inv.nodesDir, inv.classesDir}, maps.Values(inv.classesDirByEnv))
}
