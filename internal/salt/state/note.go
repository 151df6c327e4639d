package state

import (
	"fmt"
	"os"
	"strings"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// notesDir is in the host's cache. Its number is the version of the notes' format.
const notesDir = "unfinished.1"

// Note tells later runs of work that was begun, where the host alone would look as if it were done.
type Note struct {
	Env  *module.Env
	Name string // a file name
}

// Read returns the note's text, or "" if there is none.
func (n Note) Read() (string, error) { return hostfs.ReadIfAny(n.Env.CachePath(notesDir, n.Name)) }

// Write is for before the work begins. The text must not be empty.
func (n Note) Write(text string) error {
	_, err := n.Env.CacheDir(notesDir)
	if err == nil {
		err = atomicfile.Write(n.Env.CachePath(notesDir, n.Name), strings.NewReader(text), atomicfile.Options{InPlace: true})
	}
	if err != nil {
		return fmt.Errorf("cannot keep track of the work in the host's cachedir: %w", err)
	}
	return nil
}

// Drop removes the note, except in a dry run.
func (n Note) Drop() error {
	if n.Env.Test {
		return nil
	}
	return os.RemoveAll(n.Env.CachePath(notesDir, n.Name))
}
