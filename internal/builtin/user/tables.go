package user

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// The columns of the account files.
const (
	nameColumn, idColumn      = 0, 2
	primaryColumn, homeColumn = 3, 5
	membersColumn             = 3
)

// table is one account file. Lines that are not entries are kept as they are.
type table struct {
	kind, path, original string
	width                int
	rows                 [][]string
}

func readTable(kind, path string, width int) (*table, error) {
	text, err := hostfs.ReadIfAny(path)
	t := &table{kind: kind, path: path, original: text, width: width}
	for line := range strings.Lines(t.original) {
		t.rows = append(t.rows, strings.Split(strings.TrimSuffix(line, "\n"), ":"))
	}
	return t, err
}

// entries returns the well-formed rows, which share their fields with the table.
func (t *table) entries() [][]string {
	return slices.DeleteFunc(slices.Clone(t.rows), func(row []string) bool { return len(row) != t.width })
}

func (t *table) find(column int, value string) []string {
	for _, row := range t.entries() {
		if row[column] == value {
			return row
		}
	}
	return nil
}

func (t *table) named(name string) ([]string, error) {
	if row := t.find(nameColumn, name); row != nil {
		return row, nil
	}
	return nil, fmt.Errorf("the %s %s %w", t.kind, name, account.ErrUnknown)
}

func (t *table) remove(name string) {
	t.rows = slices.DeleteFunc(t.rows, func(row []string) bool { return row[nameColumn] == name })
}

// vacant fails if an entry has that value.
func (t *table) vacant(column int, value string) error {
	if row := t.find(column, value); row != nil {
		return fmt.Errorf("%s is already used by the %s %s", value, t.kind, row[nameColumn])
	}
	return nil
}

// chooseID returns the wanted id if it may be used, or else the lowest free one.
func (t *table) chooseID(wanted arg.Opt[ID], shared, system bool) (string, error) {
	switch id := wanted.Value.String(); {
	case wanted.Set && shared:
		return id, nil
	case wanted.Set:
		return id, t.vacant(idColumn, id)
	}
	first, last := 1000, 60000
	if system {
		first, last = 100, 999
	}
	for id := first; id <= last; id++ {
		if t.find(idColumn, strconv.Itoa(id)) == nil {
			return strconv.Itoa(id), nil
		}
	}
	return "", fmt.Errorf("no %s id from %d to %d is free", t.kind, first, last)
}

func (t *table) save(ctx context.Context, newMode uint32) error {
	var text strings.Builder
	for _, row := range t.rows {
		text.WriteString(strings.Join(row, ":") + "\n")
	}
	if text.String() == t.original {
		return nil
	}
	return hostfs.Write(alter.Lasting(ctx), t.path, strings.NewReader(text.String()), atomicfile.Options{Mode: arg.Mode{Bits: newMode, Set: t.original == ""}})
}

type tables struct{ passwd, shadow, group *table }

// editing keeps goroutines apart. The file lock cannot, since the whole process holds it.
var editing sync.Mutex

// edit changes the account files under the lock of lckpwdf(3), and writes nothing if the change fails.
func (p plainFiles) edit(ctx context.Context, change func(tables) error) error {
	editing.Lock()
	defer editing.Unlock()
	lock, err := os.OpenFile(filepath.Join(p.root, "etc/.pwd.lock"), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.FcntlFlock(lock.Fd(), unix.F_SETLKW, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		return fmt.Errorf("cannot lock %s: %w", lock.Name(), err)
	}
	passwd, passwdErr := readTable("user", filepath.Join(p.root, "etc/passwd"), 7)
	shadow, shadowErr := readTable("user", filepath.Join(p.root, "etc/shadow"), 9)
	group, groupErr := readTable("group", filepath.Join(p.root, "etc/group"), 4)
	if err := errors.Join(passwdErr, shadowErr, groupErr); err != nil {
		return err
	}
	if err := change(tables{passwd, shadow, group}); err != nil {
		return err
	}
	// passwd comes last, so that no user appears without a group or a shadow entry.
	if err := errors.Join(group.save(ctx, 0o644), shadow.save(ctx, 0o600)); err != nil {
		return err
	}
	return passwd.save(ctx, 0o644)
}
