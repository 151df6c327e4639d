package hosts

import (
	"sync/atomic"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// table is a parsed hosts file. It is shared, so nothing in it may be changed.
type table struct {
	text      string
	byAddress map[string]Entry
	byName    map[string][]Entry // in the order of the file
}

// A tree may have a state for each of thousands of lines. Each reads the file, but it is parsed only if its text is new.
var lastTable atomic.Pointer[table]

func tableOf(text string) *table {
	if t := lastTable.Load(); t != nil && t.text == text {
		return t
	}
	t := &table{text: text, byAddress: map[string]Entry{}, byName: map[string][]Entry{}}
	for _, e := range parse(text) {
		if _, seen := t.byAddress[e.Address]; !seen {
			t.byAddress[e.Address] = e
		}
		for _, name := range e.Names {
			if named := t.byName[name]; named == nil || named[len(named)-1].Address != e.Address {
				t.byName[name] = append(named, e)
			}
		}
	}
	lastTable.Store(t)
	return t
}

// reread returns the text of the hosts file, without a new copy if it is the one last parsed.
func reread(path string) (string, error) {
	if t := lastTable.Load(); t != nil && hostfs.Holds(path, t.text) {
		return t.text, nil
	}
	return hostfs.ReadIfAny(path)
}
