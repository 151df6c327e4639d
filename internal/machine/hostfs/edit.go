package hostfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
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

func (b Backup) make(path string) error {
	info, err := Stat(path, true)
	if b.Suffix == "" || info == nil {
		return err
	}
	if b.Mine {
		return CopyFile(path, path+string(b.Suffix), Mine().WithMode(ModeOf(info.Mode().Perm())))
	}
	return CopyAsIs(path, path+string(b.Suffix))
}

// SaveEdit encodes a text and writes it, once the backup is made.
func SaveEdit(path, text string, encoding textedit.Encoding, backup Backup) error {
	stored, err := encoding.ToBytes(text)
	if err == nil {
		path, err = atomicfile.Resolve(path)
	}
	if err == nil {
		err = backup.make(path)
	}
	if err != nil {
		return err
	}
	return WriteText(path, stored)
}

// CopyAsIs copies a file with its mode and, for root, its owner.
func CopyAsIs(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	return CopyFile(from, to, KeptPerms(info))
}

// WriteText replaces the text of a file, under all its names, or creates it.
func WriteText(path, text string) error {
	return atomicfile.Write(path, strings.NewReader(text), atomicfile.Options{KeepLinks: true})
}
