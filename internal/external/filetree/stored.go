package filetree

import "path/filepath"

// Dirs implements [external.Stored].
func (f *Source) Dirs() []string {
	if !filepath.IsAbs(f.Root) {
		return nil // it lies below the pillar roots
	}
	return []string{filepath.Join(f.Root, "hosts"), filepath.Join(f.Root, "nodegroups")}
}
