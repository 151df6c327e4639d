// Package hostfile keeps a private JSON file, with a "version", for each host.
package hostfile

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

// File is one host's file in a folder of them.
type File struct {
	Path    string
	version int
	text    string // as it was read
	err     error  // from reading it
}

// Read reads a host's file, which need not exist. The version is that of the format which the caller knows.
func Read(dir, id string, version int) File {
	path := filepath.Join(dir, url.PathEscape(id)+".json")
	text, err := os.ReadFile(path)
	return File{path, version, string(text), err}
}

// Exists reports whether there is a file, readable or not.
func (f File) Exists() bool { return !errors.Is(f.err, fs.ErrNotExist) }

// Fields returns what the file holds, whatever its version.
func (f File) Fields() (*data.Map, error) {
	if f.err != nil {
		return nil, f.err
	}
	document, err := jsonio.Load(f.Path, f.text)
	fields, _ := document.(*data.Map)
	return fields, err
}

// Decode fills a struct by its arg tags. It refuses any other version.
func (f File) Decode(into any) error {
	fields, err := f.Fields()
	if err != nil {
		return err
	}
	if !data.Equal(fields.Get("version"), int64(f.version)) {
		return fmt.Errorf("%s is not in format version %d: delete it, or use the xssh that wrote it", f.Path, f.version)
	}
	if _, err := arg.Bind(into, arg.List{Keywords: fields}); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return nil
}

// Encode returns the text of a file with these fields.
func (f File) Encode(fields *data.Map) (string, error) {
	document := data.NewMap("version", f.version)
	document.Update(fields)
	text, err := jsonio.Dump(document, jsonio.Style{})
	return text + "\n", err
}

// Write replaces the file, unless it holds that text already.
func (f File) Write(text string) error {
	if text == f.text {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(f.Path, strings.NewReader(text), atomicfile.Private())
}

// Remove deletes the file, if there is one.
func (f File) Remove() error {
	if err := os.Remove(f.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
