package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/runner/engine"
)

// The ledger has a small file for each reaction that is owed. Its name is the key, so one that
// a full disk has left empty still counts. The first line is the version, and the second a note.
const (
	ledgerKind    = "xssh owed reaction "
	ledgerVersion = ledgerKind + "1"
)

// ledger is the [engine.Ledger] of this user on this host. It has several places, since a disk may be full or a name taken.
type ledger struct{ dirs []string }

func newLedger(chosen, rootDir string) ledger { return ledger{stateDirs(chosen, rootDir, "owed")} }

// OrchestrationLedger returns the controller's ledger for one site, which must be fit for a file name.
func OrchestrationLedger(rootDir, site string) engine.Ledger {
	return ledger{stateDirs("", rootDir, "owed-"+site)}
}

func (l ledger) Owed() (keys []string, _ error) {
	for _, dir := range l.dirs {
		if !atomicfile.IsPrivateDir(dir) {
			continue
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			content, _ := os.ReadFile(path) // the name is enough
			if version, _, whole := strings.Cut(string(content), "\n"); whole && strings.HasPrefix(version, ledgerKind) && version != ledgerVersion {
				return nil, fmt.Errorf("%s was written by a later release of xssh", path)
			}
			keys = append(keys, entry.Name())
		}
	}
	return keys, nil
}

func (l ledger) Add(key, note string) error {
	var errs []error
	for _, dir := range l.dirs {
		err := addEntry(dir, key, note)
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func addEntry(dir, key, note string) error {
	if err := atomicfile.MakePrivateDir(dir); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, key), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	fmt.Fprintf(file, "%s\n%s\n", ledgerVersion, note)
	return atomicfile.SyncDir(dir)
}

func (l ledger) Remove(key string) error {
	var errs []error
	for _, dir := range l.dirs {
		if !atomicfile.IsPrivateDir(dir) {
			continue
		}
		if err := os.Remove(filepath.Join(dir, key)); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Boot is empty where the kernel does not say, so no restart is ever seen there.
func (ledger) Boot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}
