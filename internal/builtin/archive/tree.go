package archive

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/unpack"
)

// tops returns the first parts of the members' names, each once.
func tops(members []unpack.Entry, spell func(string) string) (names []string) {
	for _, member := range members {
		first, _, _ := strings.Cut(spell(member.Name), "/")
		names = append(names, first)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// inOneDir judges as Salt does, for which "./" is a directory, and a tar archive has only those that it lists.
func inOneDir(members []unpack.Entry, format unpack.Format) bool {
	dirs := map[string]bool{}
	for _, member := range members {
		first, _, nested := strings.Cut(member.Name, "/")
		switch {
		case nested && format == unpack.Zip, !nested && member.Kind == unpack.Folder:
			dirs[first] = true
		case !nested && member.Kind != unpack.Symlink:
			return false
		}
	}
	return len(dirs) <= 1
}

// compare reports whether a member is missing from the top, and which are there as another kind of thing.
// With force, as in Salt, that includes any link in place of a directory that the archive lists.
func compare(top string, target *unpack.Target, members []unpack.Entry, force bool) (incomplete bool, misfits []string, err error) {
	misfits = slices.Clone(target.Blocked)
	if force {
		for _, member := range members {
			if name := filepath.Clean(member.Name); member.Kind == unpack.Folder && target.Follows(name) {
				misfits = append(misfits, name)
			}
		}
	}
	// Nothing is judged, and so nothing deleted, beyond a link that will go.
	doomed := slices.Clone(misfits)
	beyond := func(name string) bool {
		return slices.ContainsFunc(doomed, func(dir string) bool { return name != dir && hostfs.Within(name, dir) })
	}
	misfits = slices.DeleteFunc(misfits, beyond)
	for _, member := range members {
		name := filepath.Clean(member.Name)
		if beyond(name) || slices.Contains(doomed, name) {
			continue
		}
		info, err := hostfs.Stat(filepath.Join(top, name), name == "." || member.Kind == unpack.Folder && target.Follows(name))
		switch {
		case err != nil:
			return false, nil, err
		case info == nil:
			incomplete = true
		case member.Kind == unpack.Hardlink && !info.IsDir():
		case info.IsDir() != (member.Kind == unpack.Folder), hostfs.IsLink(info) != (member.Kind == unpack.Symlink):
			misfits = append(misfits, name)
		}
	}
	return incomplete, misfits, nil
}

func (j *job) setOwner(ctx context.Context, target *unpack.Target) error {
	wrong, err := j.wronglyOwned(target)
	if err != nil {
		return err
	}
	for _, name := range wrong {
		if err := target.Apply(ctx, j.owner, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		j.steps.Changes.Set("updated ownership", true)
	}
	return nil
}

// wronglyOwned returns the names that have yet to go to the user and group. Beyond the administrator's links, those are
// only the archive's own. The links keep their owner, by which they are trusted.
func (j *job) wronglyOwned(target *unpack.Target) (wrong []string, err error) {
	if j.owner == (hostfs.Perms{}) {
		return nil, nil
	}
	note := func(name string, info fs.FileInfo) {
		if j.owner.ChangesTo(info) != nil && !target.Follows(name) {
			wrong = append(wrong, name)
		}
	}
	owned := j.owned(j.top, j.members)
	for _, name := range owned {
		info, err := os.Lstat(j.top + "/" + name)
		if err != nil {
			return nil, err
		}
		if note(name, info); !info.IsDir() {
			continue
		}
		if err := hostfs.Walk(filepath.Join(j.top, name), func(below string, info fs.FileInfo) error {
			note(filepath.Join(name, below), info)
			return nil
		}); err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	for _, member := range j.members {
		for name := filepath.Clean(member.Name); target.Beyond(name) && !seen[name]; name = filepath.Dir(name) {
			if seen[name] = true; !slices.ContainsFunc(owned, func(dir string) bool { return dir == "." || hostfs.Within(name, dir) }) {
				break
			}
			info, err := os.Lstat(filepath.Join(j.top, name))
			if err != nil {
				return nil, err
			}
			note(name, info)
		}
	}
	return wrong, nil
}
