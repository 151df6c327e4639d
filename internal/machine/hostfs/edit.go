package hostfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

// Suffix is a backup argument: what to add to a file's name for its copy, or false for no copy.
type Suffix string

// Decode implements arg.Decoder.
func (s *Suffix) Decode(v data.Value) error {
	if *s = ""; data.Truth(v) {
		*s = Suffix(data.Str(v))
	}
	return nil
}

// DatedSuffix returns a suffix that names the present second.
func DatedSuffix() Suffix { return Suffix(time.Now().Format(".2006-01-02-15-04-05")) }

// ReadText returns the content of a regular file; anything else might block for ever.
func ReadText(path string) (string, error) {
	info, err := Stat(path, true)
	switch {
	case err != nil:
		return "", err
	case info == nil:
		return "", fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	return ReadWhole(path, info)
}

// ReadIfAny returns a file's text, or "" if there is no such file.
func ReadIfAny(path string) (string, error) {
	if content, halfWritten := atomicfile.Intended(path); halfWritten {
		return content, nil
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// ReadEditable returns the decoded text of a file, and refuses a binary one.
func ReadEditable(path string, encoding textedit.Encoding) (string, error) {
	stored, err := ReadText(path)
	if err != nil {
		return "", err
	}
	if !encoding.Given() && textdiff.IsBinary(stored) {
		return "", fmt.Errorf("%s is a binary file", path)
	}
	text, err := encoding.FromBytes(stored)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// Backup is the copy that an edit leaves beside a file. The zero value makes none.
type Backup struct {
	Suffix Suffix
	// Mine makes the copy this user's, as Salt's file.replace and file.line do.
	Mine bool
}

func (b Backup) make(ctx context.Context, path string) error {
	info, err := Stat(path, true)
	if b.Suffix == "" || info == nil {
		return err
	}
	options := KeptPerms(info).Options()
	if b.Mine {
		options = Mine().WithMode(ModeOf(info.Mode().Perm())).Options()
	}
	options.CopyOf = path // or the directory's default ACL would open the copy to more users than the file
	return copyFile(ctx, path, path+string(b.Suffix), options)
}

// Saving says how an edited text is stored.
type Saving struct {
	Encoding textedit.Encoding
	Backup   Backup
	// Replace makes a new file, as Salt's file.line, file.blockreplace and file.comment do. Other edits keep the inode.
	Replace bool
}

// Save encodes an edited text and writes it, once the backup is made.
func (s Saving) Save(ctx context.Context, path, before, after string) error {
	makeRoom(int64(len(after)))
	stored, err := s.Encoding.ToBytes(after)
	if err == nil {
		path, err = atomicfile.Resolve(path)
	}
	if err == nil {
		err = s.Backup.make(ctx, path)
	}
	if err != nil {
		return err
	}
	if s.Replace {
		return Write(ctx, path, atomicfile.Text(stored), atomicfile.Options{KeepLinks: true})
	}
	if err := alter.Before(ctx, alter.Content, path); err != nil {
		return err
	}
	if added, ok := strings.CutPrefix(stored, before); ok && !s.Encoding.Given() && IsFile(path) && !atomicfile.IsKernelFile(path) {
		if err := atomicfile.Append(path, added); !errors.Is(err, syscall.EACCES) && !errors.Is(err, syscall.ETXTBSY) {
			return err
		}
	}
	return WriteText(ctx, path, stored)
}

// WriteText sets the text of a file, which keeps its inode, or creates it.
func WriteText(ctx context.Context, path, text string) error {
	return Write(ctx, path, atomicfile.Text(text), atomicfile.Options{InPlace: true})
}
