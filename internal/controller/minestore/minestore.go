// Package minestore keeps answers of the mine between runs.
//
// A host's file is JSON: "version", "answers" by the name of the mine function,
// and "lacks", the names that the host was asked for and did not offer.
package minestore

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller/hostfile"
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

// Load returns a host's record, which is empty if there is none.
func (s *Store) Load(id string) (Record, error) {
	return decode(hostfile.Read(s.Dir, id, formatVersion))
}

func decode(file hostfile.File) (Record, error) {
	if !file.Exists() {
		return Record{Answers: new(data.Map)}, nil
	}
	var record Record
	if err := file.Decode(&record); err != nil {
		return Record{}, err
	}
	return record, nil
}

// Edit changes a host's record. One that is left empty is removed.
func (s *Store) Edit(id string, change func(*Record)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := hostfile.Read(s.Dir, id, formatVersion)
	record, err := decode(file)
	if err != nil {
		return err
	}
	if change(&record); record.Answers.Len() == 0 && len(record.Lacks) == 0 {
		return file.Remove()
	}
	if !Fits(record.Answers) {
		return ErrUnfit
	}
	slices.Sort(record.Lacks)
	text, err := file.Encode(data.NewMap("answers", record.Answers, "lacks", record.Lacks))
	if err != nil {
		return err
	}
	if len(text) > largestFile {
		return fmt.Errorf("one host's answers may take at most %d MB", largestFile>>20)
	}
	return file.Write(text)
}

// ErrUnfit is the error for an answer that [Fits] refuses.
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
