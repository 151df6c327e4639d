package reclass

import (
	"maps"
	"slices"
)

// Dirs implements [external.Stored].
func (inv *Inventory) Dirs() []string {
	return slices.AppendSeq([]string{inv.settings.nodesDir, inv.settings.classesDir}, maps.Values(inv.settings.classesDirByEnv))
}
