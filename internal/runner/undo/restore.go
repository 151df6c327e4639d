package undo

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/state"
)

// errStays is for a path that is left as it is on purpose.
var errStays = errors.New("was left as it is")

// checkContents finds a damaged copy before anything is changed.
func (j *Journal) checkContents() error {
	for _, e := range j.order {
		if !e.changed || e.before.SHA256 == "" {
			continue
		}
		hash := sha256.New()
		if _, err := io.Copy(hash, j.content(e.before)); err != nil {
			return err
		}
		if hex.EncodeToString(hash.Sum(nil)) != e.before.SHA256 {
			return fmt.Errorf("nothing was rolled back, as the copy of %s in %s is damaged", e.name, j.file.Name())
		}
	}
	return nil
}

func (j *Journal) content(of *image) io.Reader { return io.NewSectionReader(j.file, of.At, of.Size) }

// restore puts back a path or setting, once. A path first gets its directory back, and a directory that has to go is emptied.
func (r *Rollback) restore(ctx context.Context, e *entry) error {
	if err, done := r.restored[e]; done || !e.changed {
		return err
	}
	r.restored[e] = nil
	var err error
	switch setting, _ := state.SettingOf(e.setting); {
	case r.env.Test:
		err = r.predict(e)
	case e.setting != "":
		err = setting.Restore(ctx, r.env, e.name, string(e.before.Value))
	default:
		err = r.restorePath(ctx, e)
	}
	r.restored[e] = err
	return err
}

var errHoldsOthers = fmt.Errorf("%w, since it holds what no state put there", errStays)

func (r *Rollback) predict(e *entry) error {
	if len(e.after.Others) > 0 && !e.before.exists() {
		return errHoldsOthers
	}
	return nil
}

func (r *Rollback) restorePath(ctx context.Context, e *entry) error {
	want, dir := e.before, filepath.Dir(e.name)
	if want.exists() {
		if err := r.restoreDir(ctx, dir); err != nil {
			return err
		}
	}
	have, err := look(e.name)
	if err != nil {
		return err
	}
	if have.isDir() && !want.isDir() {
		children, _ := os.ReadDir(e.name) // what cannot be listed keeps it from being removed
		for _, child := range children {
			if below := r.journal.at(filepath.Join(e.name, child.Name())); below != nil {
				_ = r.restore(ctx, below) // its own state reports that
			}
		}
	}
	if err := alter.Before(ctx, alter.Content, e.name); err != nil {
		return err
	}
	_ = os.Chtimes(r.journal.file.Name(), time.Time{}, time.Now()) // see changeFollowsWithin
	root, err := hostfs.OpenReal(dir)
	if err != nil {
		if !want.exists() && !have.exists() {
			return nil
		}
		return err
	}
	defer root.Close()
	if err := r.unlock(e.name, have); err != nil {
		return err
	}
	return r.put(place{root, filepath.Base(e.name)}, e, have)
}

// restoreDir sees to it that a directory is there. One that someone else has removed is made anew.
func (r *Rollback) restoreDir(ctx context.Context, dir string) error {
	if e := r.journal.at(dir); e != nil && e.changed && e.before.isDir() {
		return r.restore(ctx, e)
	}
	if have, err := look(dir); err != nil || have.exists() {
		return err
	}
	if err := r.restoreDir(ctx, filepath.Dir(dir)); err != nil {
		return err
	}
	root, err := hostfs.OpenReal(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Mkdir(filepath.Base(dir), 0o755)
}

// unlock lifts what keeps a path from being changed: its flags, and for a user who is not root the mode of its directory.
func (r *Rollback) unlock(path string, have *image) error {
	if parent := r.journal.at(filepath.Dir(path)); parent != nil && parent.changed && os.Geteuid() != 0 {
		if now, err := look(parent.name); err == nil && now.Mode&0o700 != 0o700 {
			_ = os.Chmod(parent.name, fileMode(now.Mode|0o700)) // or else the change itself fails
		}
	}
	if have.Flags&lockingFlags == 0 {
		return nil
	}
	return withOpen(path, have, func(file *os.File) error { return setFlags(file, have.Flags&^lockingFlags) })
}

// place is a name in a directory that is open, so that no symbolic link can lead a change elsewhere.
type place struct {
	*os.Root
	name string
}

func (p place) path() string { return filepath.Join(p.Name(), p.name) }

func (r *Rollback) put(at place, e *entry, have *image) error {
	want := e.before
	if r.heirs.isStill(have, want) {
		r.heirs.add(want.Inode, have.Inode)
	}
	switch {
	case want.lacksContent() && (!have.isFile() || !r.heirs.isStill(have, want) && have.Links > 1):
		return fmt.Errorf("%w, since something has replaced the file, and the run had saved only its attributes", errStays)
	case want.lacksContent(), want.isDir() && have.isDir():
		return dress(at, want, false)
	case r.heirs.isStill(have, want):
		// It keeps its inode, as its other names and any mount of it need.
		err := r.rewrite(at, want, have)
		// A read-only file of one's own, or a running program, can still be replaced.
		if have.Links > 1 || !errors.Is(err, syscall.EACCES) && !errors.Is(err, syscall.ETXTBSY) {
			return err
		}
	}
	if have.isDir() || have.exists() && (want.isDir() || !want.exists()) {
		if err := r.clear(at, have, want.exists()); err != nil {
			return err
		}
	}
	switch {
	case !want.exists():
		return nil
	case want.isDir():
		if err := at.Mkdir(at.name, 0o700); err != nil {
			return err
		}
		return dress(at, want, false)
	}
	return r.replace(at, want, have)
}

// clear removes what is at a place. A directory that still holds something stays, or is moved if it is in the way.
func (r *Rollback) clear(at place, have *image, inTheWay bool) error {
	if have.isDir() {
		children, _ := os.ReadDir(at.path()) // Remove says what is wrong
		for _, child := range children {
			if atomicfile.IsTemporary(child.Name()) {
				_ = at.RemoveAll(filepath.Join(at.name, child.Name()))
			}
		}
	}
	err := at.Remove(at.name)
	if !errors.Is(err, syscall.ENOTEMPTY) && !errors.Is(err, syscall.EBUSY) || !have.isDir() {
		return err
	}
	if !inTheWay {
		return errHoldsOthers
	}
	aside := at.name + ".kept-" + rand.Text()[:8]
	if err := at.Rename(at.name, aside); err != nil {
		return err
	}
	r.warnings = append(r.warnings, fmt.Sprintf("%s held what no state put there, and is now %s", at.path(), filepath.Join(at.Name(), aside)))
	return nil
}

// rewrite gives a file its old content and attributes. The owner and mode come first, as the content may be private.
func (r *Rollback) rewrite(at place, want, have *image) error {
	if have.Size != want.Size || have.copyTo(io.Discard, at.path()) != nil || have.SHA256 != want.SHA256 {
		old, err := io.ReadAll(r.journal.content(want))
		if err != nil {
			return err
		}
		err = dress(at, want, false)
		file, openErr := have.open(at.path(), os.O_RDWR)
		if openErr != nil {
			return openErr
		}
		defer file.Close()
		if err = errors.Join(err, atomicfile.Overwrite(file, at.path(), string(old))); err != nil {
			return err
		}
	}
	return dress(at, want, false)
}

// replace makes a file, link or special file under another name, and renames it.
func (r *Rollback) replace(at place, want, have *image) (err error) {
	draft := place{at.Root, atomicfile.TemporaryIn("")}
	defer at.Remove(draft.name)
	anchor := r.anchors[want]
	switch {
	case anchor != "":
		err = r.link(anchor, draft, want)
	case want.isFile():
		err = r.create(draft, want, have.exists())
	case want.isLink():
		err = at.Symlink(string(want.Value), draft.name)
	default:
		err = withDir(at, func(dir *os.File) error { return makeNode(dir, draft.name, want) })
	}
	if err == nil {
		err = dress(draft, want, false)
	}
	if made, _ := look(draft.path()); err == nil && made != nil && made.isFile() {
		r.heirs.add(want.Inode, made.Inode)
	}
	if err == nil {
		err = at.Rename(draft.name, at.name)
	}
	if err == nil && anchor == "" && want.Links > 1 {
		r.anchors[want] = at.path()
		if r.names[want] < want.Links {
			r.warnings = append(r.warnings, at.path()+" is now a copy: the other names of its hard link have changed, or were not found")
		}
	}
	return err
}

// syncedSingly is how many files are synced each by itself. The rest of a large tree is synced at once, while the journal is still there.
const syncedSingly = 100

func (r *Rollback) create(at place, want *image, replaces bool) error {
	file, err := at.OpenFile(at.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r.journal.content(want))
	if r.synced++; replaces || r.synced <= syncedSingly {
		err = errors.Join(err, file.Sync())
	} else {
		r.unsynced[want.Inode.Device] = at.Name()
	}
	return errors.Join(err, file.Close())
}

func withDir(at place, use func(*os.File) error) error {
	dir, err := at.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(dir)
}

func withOpen(path string, have *image, use func(*os.File) error) error {
	file, err := have.open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

func fileMode(bits uint32) os.FileMode {
	return hostfs.FileMode(arg.Mode{Bits: bits & 0o7777, Set: true})
}

// dress sets the owner, attributes, mode, time and flags, in the one order in which none undoes another.
// The flags that forbid further changes are set only if it is final.
func dress(at place, want *image, final bool) error {
	have, err := look(at.path())
	if err == nil && (have.UID != want.UID || have.GID != want.GID) {
		if err = at.Lchown(at.name, want.UID, want.GID); err == nil {
			have, err = look(at.path())
		}
	}
	switch {
	case err != nil || want.isLink():
		return err
	case have.kind() != want.kind():
		return errors.New(at.path() + " was replaced meanwhile")
	}
	if !maps.Equal(have.Attributes, want.Attributes) {
		err = withOpen(at.path(), have, func(file *os.File) error { return setAttributes(file, have.Attributes, want.Attributes) })
		have.Mode = 0 // an ACL sets it
	}
	if have.Mode != want.Mode {
		err = errors.Join(err, at.Chmod(at.name, fileMode(want.Mode)))
	}
	// Of a file whose content was not saved, the time tells that it has been written since. Only its owner may set it.
	if !have.sameTime(want) && have.Size == want.Size {
		if timeErr := at.Chtimes(at.name, time.Time{}, want.modified()); !errors.Is(timeErr, syscall.EPERM) {
			err = errors.Join(err, timeErr)
		}
	}
	flags := want.Flags
	if !final {
		flags &^= lockingFlags
	}
	if err != nil || have.Flags == flags {
		return err
	}
	return withOpen(at.path(), have, func(file *os.File) error { return setFlags(file, flags) })
}

func finish(e *entry) error {
	root, err := hostfs.OpenReal(filepath.Dir(e.name))
	if err == nil {
		defer root.Close()
		err = dress(place{root, filepath.Base(e.name)}, e.before, true)
	}
	if err != nil {
		return fmt.Errorf("could not restore the attributes of %s: %w", e.name, err)
	}
	return nil
}
