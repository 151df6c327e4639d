package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// Append adds text to the end of a file that exists, and spares what another program appends meanwhile.
func Append(path, text string) error {
	path, old, err := locate(path, false)
	if err != nil {
		return err
	}
	if old == nil {
		return fmt.Errorf("%s: %w", path, syscall.ENOENT)
	}
	if err := Finish(path); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	return (&change{path: path, offset: size, new: readOnly(text)}).make(file)
}

// overwrite gives a file new content, and keeps its inode.
func overwrite(path string, text []byte, old *syscall.Stat_t, options Options) error {
	if err := Finish(path); err != nil {
		return err
	}
	access, kernel := os.O_RDWR, IsKernelFile(path)
	if kernel {
		access = os.O_WRONLY
	}
	file, err := os.OpenFile(path, access|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	// First, so that the new content is never readable under the old mode.
	if options.Mode.Set || options.UID.Set || options.GID.Set {
		if err := dress(file, path, old, options); err != nil {
			return err
		}
	}
	if kernel {
		_, err := file.Write(text)
		return errors.Join(err, file.Close())
	}
	return rewrite(file, path, text)
}

// Overwrite is [Write] in place for a file that has just been opened for reading and writing. It is for
// a path that another user controls, which it takes only for the journal.
func Overwrite(file *os.File, path, text string) error {
	if err := Finish(path); err != nil {
		return err
	}
	return rewrite(file, path, readOnly(text))
}

func rewrite(file *os.File, path string, text []byte) error {
	size, err := io.Copy(io.Discard, file)
	if err != nil {
		return err
	}
	return (&change{path: path, oldSize: int(size), new: text}).make(file)
}

// change is a write in place: from an offset to its end, the file held oldSize bytes and is to hold new.
type change struct {
	path    string
	offset  int64
	oldSize int
	new     []byte
	old     []byte // only of one that was read from the journal

	// What tells the file from another that has come to have its path.
	inode uint64
	owner uint32
	lead  uint32 // a checksum of the bytes just before the offset
}

// make carries out the change. If it fails, the file is as it was, or else the change stays in the journal.
func (c *change) make(file *os.File) error {
	if len(c.new) > 0 {
		if err := reserve(file, c.offset, int64(len(c.new))); err != nil {
			return fmt.Errorf("cannot reserve space for %s: %w", c.path, err)
		}
	}
	entry, err := record(c, file)
	if err != nil {
		return fmt.Errorf("cannot keep a draft of %s, so it was left as it is: %s", c.path, err.Error())
	}
	defer entry.discard()
	intact, err := c.grow(file)
	if err == nil {
		intact, err = false, c.write(file, min(c.oldSize, len(c.new)))
	}
	if err != nil && !intact {
		entry.named = false
		entry.discard() // which unlocks it
		journal.add(entry.name)
		return fmt.Errorf("%w; the next run completes the write, from the draft in %s", err, entry.name)
	}
	return err
}

// grow writes what lies beyond the old end. That comes first, since it is what may not fit, and it can be taken back.
func (c *change) grow(file *os.File) (intact bool, err error) {
	if len(c.new) <= c.oldSize {
		return true, nil
	}
	end := c.offset + int64(c.oldSize)
	written, err := file.Write(c.new[c.oldSize:]) // the file has been read to its end, or is open for appending
	if err == nil || written == 0 {
		return written == 0, err
	}
	info, statErr := file.Stat()
	return statErr == nil && info.Size() == end+int64(written) && file.Truncate(end) == nil, err
}

// write stores the first bytes of the new content, and cuts off what is left of the old.
func (c *change) write(file *os.File, length int) error {
	same, err := c.alreadyWritten(file, length)
	if err != nil {
		return err
	}
	if same < length {
		if _, err := file.WriteAt(c.new[same:length], c.offset+int64(same)); err != nil {
			return err
		}
	}
	if len(c.new) < c.oldSize {
		if err := file.Truncate(c.offset + int64(len(c.new))); err != nil {
			return err
		}
	}
	return syncIfAble(file)
}

// alreadyWritten returns how many of the first bytes of the new content the file has.
func (c *change) alreadyWritten(file *os.File, length int) (same int, _ error) {
	length = min(length, c.oldSize)
	old := bufio.NewReaderSize(io.NewSectionReader(file, c.offset, int64(length)), min(length, 64<<10))
	for ; same < length; same++ {
		switch b, err := old.ReadByte(); {
		case errors.Is(err, io.EOF), err == nil && b != c.new[same]:
			return same, nil
		case err != nil:
			return 0, err
		}
	}
	return same, nil
}

func syncIfAble(file *os.File) error {
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}
