// Package minestore keeps answers of the mine between runs.
//
// A host's file is JSON: "version", "answers" by the name of the mine function,
// and "lacks", the names that the host was asked for and did not offer.
package minestore

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

const (
	formatVersion = 1
	largestFile   = 4 << 20 // hosts choose what is in it
)

// Store is a private folder with a file for each host.
type Store struct {
	Dir string
	mu  sync.Mutex
}

// Record is what is kept of one host.
type Record struct {
	Version int       `arg:"version,required"`
	Answers *data.Map `arg:"answers,required"`
	Lacks   []string  `arg:"lacks"`
}

// Forget removes what is known of a name.
func (r *Record) Forget(name string) {
	r.Answers.Delete(name)
	r.Lacks = slices.DeleteFunc(r.Lacks, func(other string) bool { return other == name })
}

func (s *Store) path(id string) string { return filepath.Join(s.Dir, url.PathEscape(id)+".json") }

// Load returns a host's record, which is empty if there is none.
func (s *Store) Load(id string) (Record, error) {
	text, err := os.ReadFile(s.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return Record{Answers: new(data.Map)}, nil
	}
	if err != nil {
		return Record{}, err
	}
	document, err := jsonio.Load(s.path(id), string(text))
	if err != nil {
		return Record{}, err
	}
	fields, _ := document.(*data.Map)
	if !data.Equal(fields.Get("version"), int64(formatVersion)) {
		return Record{}, fmt.Errorf("%s is not in format version %d: delete it, or use the xssh that wrote it", s.path(id), formatVersion)
	}
	var record Record
	if _, err := arg.Bind(&record, arg.List{Keywords: fields}); err != nil {
		return Record{}, fmt.Errorf("%s: %w", s.path(id), err)
	}
	return record, nil
}

// Edit changes a host's record. One that is left empty is removed.
func (s *Store) Edit(id string, change func(*Record)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	record, err := s.Load(id)
	if err != nil {
		return err
	}
	if change(&record); record.Answers.Len() == 0 && len(record.Lacks) == 0 {
		if err := os.Remove(s.path(id)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if !Fits(record.Answers) {
		return ErrUnfit
	}
	slices.Sort(record.Lacks)
	text, err := jsonio.Dump(data.NewMap("version", formatVersion, "answers", record.Answers, "lacks", record.Lacks), jsonio.Style{})
	if err != nil {
		return err
	}
	if text += "\n"; len(text) > largestFile {
		return fmt.Errorf("one host's answers may take at most %d MB", largestFile>>20)
	}
	if old, _ := os.ReadFile(s.path(id)); string(old) == text {
		return nil
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(s.path(id), strings.NewReader(text), atomicfile.Options{Mode: arg.Mode{Bits: 0o600, Set: true}})
}

// ErrUnfit is the error for an answer that does not [Fits].
var ErrUnfit = errors.New("only what JSON can hold is kept, with text for keys")

// Fits reports whether a value would be read back as it is, but for tuples, which become lists.
func Fits(value data.Value) bool {
	switch value := value.(type) {
	case nil, bool, string, int64, float64:
		return true
	case *data.Map:
		for key, inner := range value.All() {
			if _, isText := key.(string); !isText || !Fits(inner) {
				return false
			}
		}
		return true
	}
	items, isList := data.Items(value)
	return isList && !slices.ContainsFunc(items, func(item data.Value) bool { return !Fits(item) })
}
