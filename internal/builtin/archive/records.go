package archive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/unpack"
	"github.com/xssh/xssh/internal/salt/module"
)

// The records in the host's cache. The number in a name is the version of its format.
const (
	cacheDir         = "archives"
	unfinishedSuffix = ".unfinished.1" // names that each end in a NUL
	linksName        = "links.1"       // a hash of the path and the text, a line for each link
)

// unfinished is the files in one directory that an extraction has set out to write, and has not seen through.
// They may all exist, some from the old archive and some from the new.
type unfinished struct {
	env   *module.Env
	name  string
	files map[string]bool
}

func loadUnfinished(env *module.Env, top string) (unfinished, error) {
	u := unfinished{env, digest(top) + unfinishedSuffix, map[string]bool{}}
	text, err := hostfs.ReadIfAny(env.CachePath(cacheDir, u.name))
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == 0 }) {
		u.files[name] = true
	}
	return u, err
}

func (u unfinished) hasAny(members []unpack.Entry) bool {
	return slices.ContainsFunc(members, func(member unpack.Entry) bool { return u.files[filepath.Clean(member.Name)] })
}

// mark adds or removes the members. Directories do not count, since archives that have nothing to do with each other share them.
func (u unfinished) mark(ctx context.Context, members []unpack.Entry, begun bool) error {
	for _, member := range members {
		if name := filepath.Clean(member.Name); begun && member.Kind != unpack.Folder {
			u.files[name] = true
		} else if !begun {
			delete(u.files, name)
		}
	}
	if len(u.files) == 0 {
		return hostfs.Remove(ctx, u.env.CachePath(cacheDir, u.name))
	}
	if err := remember(ctx, u.env, u.name, strings.Join(slices.Sorted(maps.Keys(u.files)), "\x00")+"\x00"); err != nil {
		return fmt.Errorf("cannot keep track of the extraction in the host's cachedir: %w", err)
	}
	return nil
}

// links implements [unpack.Links].
type links struct {
	env   *module.Env
	known map[string]bool // nil until it is needed
}

func linkHash(path, text string) string { return digest(path + "\x00" + text) }

func (l *links) Has(path, text string) (bool, error) {
	if l.known == nil {
		record, err := hostfs.ReadIfAny(l.env.CachePath(cacheDir, linksName))
		if err != nil {
			return false, err
		}
		l.known = map[string]bool{}
		for hash := range strings.FieldsSeq(record) {
			l.known[hash] = true
		}
	}
	return l.known[linkHash(path, text)], nil
}

func (l *links) Add(path, text string) error {
	if known, err := l.Has(path, text); known || err != nil {
		return err
	}
	// An append stays whole beside those of parallel states. The newline comes first, to end any line that a full disk cut short.
	file, err := os.OpenFile(l.env.CachePath(cacheDir, linksName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	l.known[linkHash(path, text)] = true
	_, err = file.WriteString("\n" + linkHash(path, text))
	return errors.Join(err, file.Close())
}

// recall returns a record that may be lost without harm, or "".
func recall(env *module.Env, name string) string {
	text, _ := os.ReadFile(env.CachePath(cacheDir, name))
	return string(text)
}

func remember(ctx context.Context, env *module.Env, name, text string) error {
	dir, err := env.CacheDir(cacheDir)
	if err != nil {
		return err
	}
	return hostfs.WriteText(ctx, filepath.Join(dir, name), text)
}
