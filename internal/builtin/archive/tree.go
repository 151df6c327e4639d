package archive

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/unpack"
	"github.com/xssh/xssh/internal/salt/state"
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

// inOneFolder judges as Salt does, for which "./" is a folder, and a tar archive has only those that it lists.
func inOneFolder(members []unpack.Entry, format unpack.Format) bool {
	folders := map[string]bool{}
	for _, member := range members {
		first, _, nested := strings.Cut(member.Name, "/")
		switch {
		case nested && format == unpack.Zip, !nested && member.Kind == unpack.Folder:
			folders[first] = true
		case !nested && member.Kind != unpack.Symlink:
			return false
		}
	}
	return len(folders) <= 1
}

// compare reports whether a member is missing from a folder, and which are there as another kind of thing.
func compare(top string, members []unpack.Entry) (incomplete bool, misfits []string, err error) {
	for _, member := range members {
		info, err := hostfs.Stat(filepath.Join(top, member.Name), member.Name == ".")
		switch {
		case err != nil:
			return false, nil, err
		case info == nil:
			incomplete = true
		case member.Kind == unpack.Hardlink && !info.IsDir():
		case info.IsDir() != (member.Kind == unpack.Folder), hostfs.IsLink(info) != (member.Kind == unpack.Symlink):
			misfits = append(misfits, filepath.Clean(member.Name))
		}
	}
	return incomplete, misfits, nil
}

// planOwner gives the paths to the owner, if one is wrong now or may be after an extraction.
func planOwner(p *state.Plan, top string, names []string, owner hostfs.Perms, extracting bool) error {
	if owner == (hostfs.Perms{}) {
		return nil
	}
	if !extracting {
		if wrong, err := wronglyOwned(top, names, owner); len(wrong) == 0 || err != nil {
			return err
		}
	}
	p.Add("set the owner", func(context.Context) error {
		wrong, err := wronglyOwned(top, names, owner)
		if len(wrong) == 0 || err != nil {
			return err
		}
		p.Changes.Set("updated ownership", true)
		return owner.ApplyInside(top, wrong...)
	}).Predicts("updated ownership", true)
	return nil
}

func wronglyOwned(top string, names []string, owner hostfs.Perms) (wrong []string, err error) {
	for _, name := range names {
		note := func(below string, info fs.FileInfo) error {
			if owner.ChangesTo(info) != nil {
				wrong = append(wrong, filepath.Join(name, below))
			}
			return nil
		}
		info, err := os.Lstat(top + "/" + name)
		if err == nil {
			err = note("", info)
		}
		if err == nil && info.IsDir() {
			err = hostfs.Walk(filepath.Join(top, name), note)
		}
		if err != nil {
			return nil, err
		}
	}
	return wrong, nil
}
