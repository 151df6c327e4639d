package saltclass

import "path/filepath"

// Dirs implements [external.Stored].
func (inv *Inventory) Dirs() []string {
	return []string{filepath.Join(inv.dir, "nodes"), filepath.Join(inv.dir, "classes")}
}
