package stack

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// Dirs implements [external.Stored].
func (s *Source) Dirs() []string {
	lists := slices.Clone(s.Lists)
	for _, choices := range s.Selectors.All() {
		for _, files := range choices.(*data.Map).All() { // New has checked that it is a map
			var chosen []string
			_ = arg.Decode(&chosen, files) // a fault fails the hosts that it picks
			lists = append(lists, chosen...)
		}
	}
	for i, list := range lists {
		lists[i] = filepath.Dir(strings.ReplaceAll(list, "__env__", "*"))
	}
	return lists
}
