package unpack

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Links remembers the symbolic links that archives have made, so that a later one cannot leave its target by them.
type Links interface {
	Add(path, text string) error
	Has(path, text string) (bool, error)
}

// Target is the directory that an archive goes into, with those that the administrator has linked into it.
// It follows no other link out of them, not even one made since [Survey]. Names are clean, and relative to the top.
type Target struct {
	// Blocked is what stands where the archive needs a directory, but is none and leads to none that may be used.
	Blocked []string

	links   Links
	members []Entry
	dirs    map[string]string // the real path of "." and of each link that is followed
	roots   map[string]*os.Root
}

// Survey finds the links on the way to the members, and decides which to follow. The top need not exist.
func Survey(top string, members []Entry, links Links) (*Target, error) {
	t := &Target{links: links, dirs: map[string]string{}, roots: map[string]*os.Root{}}
	real, err := filepath.EvalSymlinks(top)
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	} else if err != nil {
		return nil, err
	}
	t.dirs["."], t.members = real, members
	listed := map[string]bool{} // by directory: whether it is a member itself
	for _, member := range members {
		name := filepath.Clean(member.Name)
		if member.Kind == Folder {
			listed[name] = true
		}
		for dir := filepath.Dir(name); dir != "." && !listed[dir]; dir = filepath.Dir(dir) {
			listed[dir] = false
		}
	}
	// Sorted, a directory comes before those below it.
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if name == "." || t.IsBlocked(name) {
			continue
		}
		if err := t.survey(name, listed[name]); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Target) survey(name string, listed bool) error {
	path := t.path(name)
	info, err := hostfs.Stat(path, false)
	if info == nil || info.IsDir() {
		return err
	}
	dir, route, err := resolve(path)
	usable := err == nil && hostfs.IsDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.ELOOP) {
		return err
	}
	// Anyone's link may lead within the top, unless the archive has a directory to put in its place.
	if usable && (listed || !hostfs.Within(dir, t.dirs["."])) {
		if usable, err = t.trusts(route, dir); err != nil {
			return err
		}
	}
	if usable {
		t.dirs[name] = dir
	} else {
		t.Blocked = append(t.Blocked, name)
	}
	return nil
}

// trusts reports whether no link on the way to dir came from an archive, or from a user who does not own dir.
func (t *Target) trusts(route []link, dir string) (bool, error) {
	info, err := os.Lstat(dir)
	if err != nil {
		return false, err
	}
	for _, l := range route {
		if l.uid != 0 && l.uid != uint32(os.Geteuid()) && l.uid != uidOf(info) {
			return false, nil
		}
		if planted, err := t.links.Has(l.path, l.text); planted || err != nil {
			return false, err
		}
	}
	return true, nil
}

type link struct {
	path, text string
	uid        uint32
}

func uidOf(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }

// resolve is [filepath.EvalSymlinks] that also returns the links on the way.
func resolve(path string) (real string, route []link, err error) {
	const mostLinks = 40
	real = "/"
	for parts := strings.Split(path, "/"); len(parts) > 0; {
		next := filepath.Join(real, parts[0])
		parts = parts[1:]
		info, err := os.Lstat(next)
		if err != nil {
			return "", nil, err
		}
		if !hostfs.IsLink(info) {
			real = next
			continue
		}
		text, err := os.Readlink(next)
		if err != nil {
			return "", nil, err
		}
		if route = append(route, link{next, text, uidOf(info)}); len(route) > mostLinks {
			return "", nil, syscall.ELOOP
		}
		if filepath.IsAbs(text) {
			real = "/"
		}
		parts = append(strings.Split(text, "/"), parts...)
	}
	return real, route, nil
}

// IsBlocked reports whether a name is among [Target.Blocked], or below one of them.
func (t *Target) IsBlocked(name string) bool {
	return slices.ContainsFunc(t.Blocked, func(blocked string) bool { return hostfs.Within(name, blocked) })
}

// Follows reports whether a name is a link that is followed.
func (t *Target) Follows(name string) bool { return name != "." && t.dirs[name] != "" }

// Beyond reports whether the way to a name goes through such a link.
func (t *Target) Beyond(name string) bool {
	base, _ := t.split(name)
	return base != "."
}

// split cuts a name at the last link that is followed on the way to it.
func (t *Target) split(name string) (base, rest string) {
	for base = filepath.Dir(name); base != "."; base = filepath.Dir(base) {
		if t.Follows(base) {
			return base, name[len(base)+1:]
		}
	}
	return ".", name
}

func (t *Target) path(name string) string {
	base, rest := t.split(name)
	return filepath.Join(t.dirs[base], rest)
}

// locate returns the directory that a name cannot leave, and the name within it.
func (t *Target) locate(name string) (root *os.Root, rest string, err error) {
	base, rest := t.split(name)
	if t.dirs[base] == "" {
		return nil, "", fs.ErrNotExist
	}
	if t.roots[base] == nil {
		if root, err = hostfs.OpenReal(t.dirs[base]); err != nil {
			return nil, "", err
		}
		t.roots[base] = root
	}
	return t.roots[base], rest, nil
}

func (t *Target) in(name string, act func(root *os.Root, name string) error) error {
	root, rest, err := t.locate(name)
	if err != nil {
		return err
	}
	return act(root, rest)
}

// announce says at once all that extracting the members may change.
func (t *Target) announce(ctx context.Context, keepOld bool) error {
	if !alter.Heard(ctx) {
		return nil
	}
	var paths []string
	for _, member := range t.members {
		name := filepath.Clean(member.Name)
		if keepOld && member.Kind != Folder {
			if _, err := os.Lstat(t.path(name)); err == nil {
				continue
			}
		}
		if member.Kind != Folder || !t.Follows(name) {
			paths = append(paths, t.path(name))
		}
	}
	return alter.Before(ctx, alter.Content, paths...)
}

// RemoveAll deletes a name with all that it holds. Of a link it deletes only the link.
func (t *Target) RemoveAll(ctx context.Context, name string) error {
	if err := alter.Before(ctx, alter.Tree, t.path(name)); err != nil {
		return err
	}
	return t.in(name, (*os.Root).RemoveAll)
}

// Apply gives a name an owner and mode.
func (t *Target) Apply(ctx context.Context, perms hostfs.Perms, name string) error {
	return t.in(name, func(root *os.Root, name string) error { return perms.Apply(ctx, root, name) })
}

// link makes a hard link, whose two names may be on either side of a link that is followed.
func (t *Target) link(old, name string) error {
	var fds [2]int
	for i, name := range []string{old, name} {
		root, rest, err := t.locate(name)
		if err != nil {
			return err
		}
		dir, err := root.Open(filepath.Dir(rest))
		if err != nil {
			return err
		}
		defer dir.Close()
		fds[i] = int(dir.Fd())
	}
	return os.NewSyscallError("link to "+old, unix.Linkat(fds[0], filepath.Base(old), fds[1], filepath.Base(name), 0))
}

// Close releases the directories that have been opened.
func (t *Target) Close() {
	for _, root := range t.roots {
		_ = root.Close()
	}
	clear(t.roots)
}
