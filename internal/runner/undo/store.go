package undo

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/machine/atomicfile"
)

const (
	keptRuns = 3
	// A journal is named NUMBER-ID and one of these. That of a run with nothing to put back does not count among the three.
	suffix, emptySuffix = ".undo", ".empty"
)

// Store is where this user's journals are kept on this host.
type Store struct {
	// Dirs are the places to use, the best first.
	Dirs []string
	// Limit is the most bytes that all the journals may have together.
	Limit int64
}

// kept is a journal on the disk.
type kept struct {
	path, id string
	number   int
	size     int64
	empty    bool
}

// list returns the journals, the oldest first.
func (s Store) list() (all []kept, _ error) {
	for _, dir := range s.Dirs {
		if !atomicfile.IsPrivateDir(dir) {
			continue
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			extension := filepath.Ext(entry.Name())
			digits, id, _ := strings.Cut(strings.TrimSuffix(entry.Name(), extension), "-")
			number, notNumber := strconv.Atoi(digits)
			if info, err := entry.Info(); err == nil && notNumber == nil && (extension == suffix || extension == emptySuffix) {
				all = append(all, kept{filepath.Join(dir, entry.Name()), id, number, info.Size(), extension == emptySuffix})
			}
		}
	}
	slices.SortFunc(all, func(a, b kept) int { return cmp.Compare(a.number, b.number) })
	return all, nil
}

// Open returns the journal of a run, or for "" of the last one.
func (s Store) Open(id string) (*Journal, error) {
	all, err := s.list()
	if err != nil {
		return nil, err
	}
	for _, k := range slices.Backward(all) {
		if id == "" || id == k.id {
			return readJournal(k.path, k.id)
		}
	}
	if id == "" {
		return nil, errors.New("there is nothing to undo: this host keeps no run that was made with --undoable")
	}
	return nil, fmt.Errorf("this host keeps no run %q%s", id, s.hint(""))
}

// hint names the runs that could be rolled back.
func (s Store) hint(except string) string {
	all, _ := s.list() // it is only a hint
	var ids []string
	for _, k := range slices.Backward(all) {
		if !k.empty && k.id != except {
			ids = append(ids, k.id)
		}
	}
	if ids == nil {
		return ""
	}
	return "; state.rollback can take " + strings.Join(ids, ", ")
}

// create returns a new, empty journal, and those that were there.
func (s Store) create(id string) (*os.File, []kept, error) {
	earlier, err := s.list()
	if err != nil {
		return nil, nil, err
	}
	number := 1
	if len(earlier) > 0 {
		number += earlier[len(earlier)-1].number
	}
	errs := []error{errors.New("no folder can take the journal")}
	for _, dir := range s.Dirs {
		file, err := createIn(dir, fmt.Sprint(number, "-", filepath.Base(id), suffix))
		if err == nil {
			return file, earlier, nil
		}
		errs = append(errs, err)
	}
	return nil, nil, errors.Join(errs...)
}

func createIn(dir, name string) (*os.File, error) {
	if err := atomicfile.MakePrivateDir(dir); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// remove deletes a journal, unless a run beside this one has.
func remove(journal string) error {
	return errors.Join(os.RemoveAll(heirsFile(journal)), os.RemoveAll(journal))
}

// prune removes the earlier journals, the oldest first, until at most so many runs and bytes are left. It returns the rest.
func prune(earlier []kept, runs int, room int64) (left []kept, _ error) {
	var errs []error
	for _, k := range slices.Backward(earlier) {
		if !k.empty {
			runs, room = runs-1, room-k.size
		}
		if k.empty || runs < 0 || room < 0 {
			errs = append(errs, remove(k.path))
		} else {
			left = slices.Insert(left, 0, k)
		}
	}
	return left, errors.Join(errs...)
}
