package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// draft is the new file, before it takes the old one's place.
type draft struct {
	file  *os.File
	name  string
	named bool // where the system allows it, a draft has no name until it is complete
}

func newDraft(dir, suffix string, perm fs.FileMode) (*draft, error) {
	Sweep(dir)
	return createDraft(TemporaryIn(dir)+suffix, perm)
}

func createDraft(name string, perm fs.FileMode) (*draft, error) {
	d := &draft{name: name}
	if d.file = createUnnamed(filepath.Dir(name), perm); d.file != nil {
		return d, nil
	}
	var err error
	d.file, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	d.named = err == nil
	return d, err
}

// publish puts the draft on the disk, under its name.
func (d *draft) publish() error {
	if err := d.file.Sync(); err != nil {
		return err
	}
	if !d.named {
		if err := link(d.file, d.name); err != nil {
			return fmt.Errorf("cannot create a file in %s: %w", filepath.Dir(d.name), err)
		}
		d.named = true
	}
	return nil
}

// finish publishes the draft, and leaves it open for reading only: a program that is open for writing cannot be run.
func (d *draft) finish() error {
	if err := d.publish(); err != nil {
		return err
	}
	written, err := d.file.Stat()
	if err = errors.Join(err, d.file.Close()); err != nil {
		return err
	}
	if d.file, err = os.OpenFile(d.name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0); errors.Is(err, fs.ErrPermission) {
		return nil // its mode forbids that, which matters only if it cannot be renamed
	} else if err != nil {
		return err
	}
	if opened, err := d.file.Stat(); err != nil || !os.SameFile(written, opened) {
		return fmt.Errorf("something else replaced the new file in %s", filepath.Dir(d.name))
	}
	return nil
}

func (d *draft) discard() {
	if d.named {
		_ = os.Remove(d.name)
		d.named = false
	}
	_ = d.file.Close()
}
