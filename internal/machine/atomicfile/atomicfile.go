// Package atomicfile replaces files so that a reader, or a crash, sees the old file or the new one.
// A file that must keep its inode is written in place, behind a journal from which the next run completes the write.
//
// Libraries such as renameio neither keep the owner and extended attributes, nor cope with a file that is a mount point.
package atomicfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"unsafe"

	"github.com/xssh/xssh/internal/base/arg"
)

// Options is the final mode and owner. What is unset is kept from the old file; a new file follows the umask.
type Options struct {
	Mode     arg.Mode
	UID, GID arg.Opt[int]
	// Check may refuse the finished temporary file, which leaves the old one.
	Check func(temporary string) error
	// Suffix ends the temporary file's name, for a Check that goes by the extension.
	Suffix string
	// NoFollow replaces a symbolic link itself, and not the file that it names.
	NoFollow bool
	// KeepLinks writes in place to a file with several hard links, so that all its names change.
	KeepLinks bool
	// InPlace keeps the inode of a file that exists, so that a bind mount of it and an open descriptor see the change.
	InPlace bool
	// CopyOf names the file whose extended attributes, and so whose ACL, this one gets in place of its own.
	CopyOf string
}

// Private returns the options for a file that only its owner may read.
func Private() Options { return Options{Mode: arg.Mode{Bits: 0o600, Set: true}} }

// Write replaces the file at path, following a symbolic link, and keeps its
// extended attributes. An error from content leaves the old file.
//
// A file that cannot be replaced, such as a mount point or one in a read-only
// folder, is overwritten in place once the whole content has been received and checked.
func Write(path string, content io.Reader, options Options) error {
	path, old, err := locate(path, options.NoFollow)
	if err != nil {
		return err
	}
	inPlace := old != nil && (options.InPlace || options.KeepLinks && old.Nlink > 1)
	if !inPlace || options.Check != nil {
		return writeDraft(path, content, old, inPlace, options)
	}
	text, err := readAll(content)
	if err != nil {
		return err
	}
	err = overwrite(path, text, old, options)
	// A read-only file of one's own, or a running program, can still be replaced.
	if old.Nlink == 1 && (errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.ETXTBSY)) {
		return writeDraft(path, bytes.NewReader(text), old, false, options)
	}
	return err
}

// Text returns content for [Write] that it need not copy.
func Text(text string) io.Reader { return bytes.NewBuffer(readOnly(text)) }

// readOnly returns the bytes of a text itself, to which nothing may write.
func readOnly(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func readAll(content io.Reader) ([]byte, error) {
	if buffer, ok := content.(*bytes.Buffer); ok {
		return buffer.Bytes(), nil
	}
	return io.ReadAll(content)
}

// writeDraft puts the content in a file of its own, which then takes the old one's place if it can.
func writeDraft(path string, content io.Reader, old *syscall.Stat_t, inPlace bool, options Options) error {
	perm := fs.FileMode(0o600)
	if old == nil && !options.Mode.Set {
		perm = 0o666
	}
	d, err := newDraft(filepath.Dir(path), options.Suffix, perm)
	if err != nil && old != nil && !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
		inPlace = true
		d, err = newDraft(os.TempDir(), options.Suffix, perm)
	}
	if err != nil {
		return fmt.Errorf("cannot create a file in %s: %w", filepath.Dir(path), cause(err))
	}
	defer d.discard()

	if _, err := io.Copy(d.file, content); err != nil {
		return err
	}
	if !inPlace {
		err := dress(d.file, path, old, options)
		// Only root can give a file away, but anyone who may write to it can leave it with its owner.
		if inPlace = old != nil && errors.Is(err, syscall.EPERM); err != nil && !inPlace {
			return err
		}
	}
	if err := d.finish(); err != nil {
		return err
	}
	if options.Check != nil {
		if err := options.Check(d.name); err != nil {
			return err
		}
	}
	if !inPlace {
		_ = Finish(path) // for the old file's other names; a failure must not stop what replaces it
		err := os.Rename(d.name, path)
		if err == nil {
			d.named = false
			return nil
		}
		if !errors.Is(err, syscall.EBUSY) {
			return fmt.Errorf("cannot replace %s: %w", path, cause(err))
		}
	}
	// Read through the descriptor: whoever may write the directory may have put another file under the name.
	text, err := io.ReadAll(io.NewSectionReader(d.file, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	d.discard()
	return overwrite(path, text, old, options)
}

// Resolve follows the symbolic links at the end of a path, to a file that need not exist.
func Resolve(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // not a link, so the end of the chain
		}
		if !filepath.IsAbs(target) {
			// Joined by hand, since cleaning "link/.." away would name another folder.
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		dir, name := filepath.Split(target)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			target = filepath.Join(resolved, name)
		}
		path = target
	}
	return "", &fs.PathError{Op: "follow", Path: path, Err: syscall.ELOOP}
}

// locate returns the path to replace, and the regular file there, if any.
func locate(path string, noFollow bool) (string, *syscall.Stat_t, error) {
	if !noFollow {
		var err error
		if path, err = Resolve(path); err != nil {
			return "", nil, err
		}
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, nil, nil
	case err != nil:
		return "", nil, err
	case info.Mode().IsRegular():
		return path, info.Sys().(*syscall.Stat_t), nil
	case info.Mode()&fs.ModeSymlink != 0:
		return path, nil, nil
	}
	return "", nil, fmt.Errorf("%s is not a regular file", path)
}

// dress gives a file its final owner, attributes and mode, in the one order in which none undoes another.
func dress(file *os.File, oldPath string, old *syscall.Stat_t, options Options) error {
	uid, gid, mode := options.UID.Or(-1), options.GID.Or(-1), options.Mode
	if old != nil {
		uid, gid = options.UID.Or(int(old.Uid)), options.GID.Or(int(old.Gid))
		if !mode.Set {
			mode = arg.Mode{Bits: uint32(old.Mode) & 0o7777, Set: true} //nolint:unconvert // narrower on BSD
		}
	}
	var now syscall.Stat_t
	if err := syscall.Fstat(int(file.Fd()), &now); err != nil {
		return err
	}
	if uid != -1 && uid != int(now.Uid) || gid != -1 && gid != int(now.Gid) {
		if err := file.Chown(uid, gid); err != nil {
			return fmt.Errorf("cannot set the owner: %w", cause(err))
		}
	}
	if old != nil || options.CopyOf != "" {
		if err := copyAttributes(cmp.Or(options.CopyOf, oldPath), file); err != nil {
			return err
		}
	}
	if mode.Set && (old != nil || options.CopyOf != "" || mode.Bits != uint32(now.Mode)&0o7777) { //nolint:unconvert // narrower on BSD
		if err := syscall.Fchmod(int(file.Fd()), mode.Bits); err != nil {
			return fmt.Errorf("cannot set the mode: %w", err)
		}
	}
	return nil
}

// cause drops the temporary name from an error, since it means nothing to the reader.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
