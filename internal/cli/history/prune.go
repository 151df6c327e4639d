package history

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/controller"
)

// The usage file spares most runs a look at every other. It holds the history's size, and when that was last counted.
// Any run that finds it missing or damaged counts again.
const (
	usageFile   = "usage"
	usageFormat = "xssh jobs usage 1: %20d bytes, counted at %20d\n"
)

// tidy adds a new run's size to the total, and removes old runs if it is time to.
func (s *Store) tidy(newID string, added int64) error {
	path := filepath.Join(s.dir, usageFile)
	var total, counted int64
	text, _ := os.ReadFile(path)
	_, err := fmt.Sscanf(string(text), usageFormat, &total, &counted)
	total += added

	interval := time.Hour
	if s.maxAge > 0 {
		interval = min(interval, s.maxAge/10)
	}
	if err != nil || time.Since(time.Unix(0, counted)).Abs() > interval || s.maxSize > 0 && total > s.maxSize {
		if total, err = s.prune(newID); err != nil {
			return err
		}
		counted = time.Now().UnixNano()
	}
	// Overwritten at one length, since ext4 flushes a file that is truncated.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, usageFormat, total, counted)
	return errors.Join(err, file.Close())
}

// storedRun is the files of one run.
type storedRun struct {
	names   []string
	size    int64
	written time.Time
}

// prune removes runs, the oldest first and never the new one, and returns the size of the rest.
func (s *Store) prune(newID string) (total int64, _ error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return 0, err
	}
	runs := map[string]storedRun{}
	for _, entry := range entries {
		id, _, _ := strings.Cut(entry.Name(), ".")
		info, err := entry.Info()
		if err != nil || controller.CheckJobID(id) != nil {
			continue // another run has just removed it, or it is not ours
		}
		run := runs[id]
		run.names, run.size, total = append(run.names, entry.Name()), run.size+info.Size(), total+info.Size()
		if info.ModTime().After(run.written) {
			run.written = info.ModTime()
		}
		runs[id] = run
	}
	// A tenth is left free, so that a full history is not counted on every run.
	room := total
	if s.maxSize > 0 && total > s.maxSize {
		room = s.maxSize - s.maxSize/10
	}
	oldestFirst := slices.Sorted(maps.Keys(runs))
	slices.SortStableFunc(oldestFirst, func(a, b string) int { return runs[a].written.Compare(runs[b].written) })
	for _, id := range oldestFirst {
		run := runs[id]
		if expired := s.maxAge > 0 && time.Since(run.written) > s.maxAge; id == newID || !expired && total <= room {
			continue
		}
		for _, name := range run.names {
			if err := os.Remove(filepath.Join(s.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return 0, err
			}
		}
		total -= run.size
	}
	return total, nil
}
