package mount

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/salt/module"
)

// entry is one line of an fstab.
type entry struct {
	Device, Point, Type string
	Options             Options
	Dump, Pass          int
}

// escape writes a field as fstab wants it. Trees may already have written a space as \040 or with a backslash.
func escape(field string) string {
	field = strings.NewReplacer(`\ `, `\040`, " ", `\040`, "\t", `\011`, "\n", `\012`).Replace(field)
	if rest, ok := strings.CutPrefix(field, "#"); ok {
		return `\043` + rest
	}
	return field
}

func unescape(field string) string {
	return strings.NewReplacer(`\ `, " ", `\040`, " ", `\011`, "\t", `\012`, "\n", `\043`, "#", `\134`, `\`).Replace(field)
}

func (e entry) String() string {
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%d %d\n", escape(e.Device), escape(e.Point), escape(e.Type), escape(e.Options.String()), e.Dump, e.Pass)
}

func parseEntry(line string) (entry, bool) {
	fields := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
	if len(fields) < 3 || fields[0][0] == '#' {
		return entry{}, false
	}
	fields = append(fields, []string{"defaults", "0", "0"}[min(len(fields)-3, 3):]...)
	e := entry{Device: unescape(fields[0]), Point: unescape(fields[1]), Type: fields[2], Options: splitOptions(unescape(fields[3]))}
	e.Dump, _ = strconv.Atoi(fields[4])
	e.Pass, _ = strconv.Atoi(fields[5])
	return e, true
}

// At reports whether the entry is for a mount point.
func (e entry) At(point string) bool {
	return filepath.Clean(unescape(e.Point)) == filepath.Clean(unescape(point))
}

// Of reports whether the entry is for a device.
func (e entry) Of(device string) bool { return unescape(e.Device) == unescape(device) }

var entryFields = []string{"device", "name", "fstype", "opts", "dump", "pass_num"}

func (e entry) agrees(other entry, fields []string) bool {
	sorted := func(o Options) []string { return slices.Sorted(slices.Values(splitOptions(unescape(o.String())))) }
	same := map[string]bool{
		"device": e.Of(other.Device), "name": e.At(other.Point), "fstype": e.Type == other.Type,
		"opts": slices.Equal(sorted(e.Options), sorted(other.Options)), "dump": e.Dump == other.Dump, "pass_num": e.Pass == other.Pass,
	}
	return !slices.ContainsFunc(fields, func(field string) bool { return !same[field] })
}

// Table is the arguments that say which fstab to edit, and which of its lines.
type Table struct {
	Config  string   `arg:"config"`           // The fstab.
	MatchOn []string `arg:"match_on,keyword"` // The fields that identify the line to replace: device, name, fstype, opts, dump or pass_num. By default the device, or the name where devices are not unique.
}

// fstab is the host's own table.
func fstab() Table { return Table{Config: "/etc/fstab"} }

// on returns the table with the host's own fstab in its place on that host.
func (t Table) on(env *module.Env) Table {
	if t.Config == fstab().Config {
		t.Config = env.SystemPath(t.Config)
	}
	return t
}

// Edits implements [state.Editor].
func (t Table) Edits(env *module.Env) []string { return []string{t.on(env).Config} }

// Validate implements [state.Validator].
func (t Table) Validate() error {
	for _, field := range t.MatchOn {
		if !slices.Contains(entryFields, field) && (field != "auto" || len(t.MatchOn) > 1) {
			return fmt.Errorf(`the argument "match_on" must be auto, or some of %s`, strings.Join(entryFields, ", "))
		}
	}
	return nil
}

func (t Table) identity(e entry) []string {
	shared := []string{"none", "tmpfs", "sysfs", "proc", "fusectl", "debugfs", "securityfs", "devtmpfs", "cgroup", "nfs", "nfs4", "glusterfs", "btrfs"}
	switch {
	case len(t.MatchOn) > 0 && t.MatchOn[0] != "auto":
		return t.MatchOn
	case slices.Contains(shared, e.Type), e.Device == "none":
		return []string{"name"}
	}
	return []string{"device"}
}

// Edit is an fstab before and after a change.
type Edit struct {
	Before, After string
	Old           []entry // the lines that it concerns
}

func (t Table) edit(concerns func(entry) bool, replace func(line string, old entry) string) (Edit, error) {
	content, err := os.ReadFile(t.Config)
	edit := Edit{Before: string(content)}
	for line := range strings.Lines(edit.Before) {
		if old, ok := parseEntry(line); ok && concerns(old) {
			edit.Old, line = append(edit.Old, old), replace(line, old)
		}
		edit.After += line
	}
	return edit, err
}

// With returns the edit that puts an entry in the table. With keep, a line that is already there stays as it is.
func (t Table) With(e entry, keep bool) (Edit, error) {
	identity := t.identity(e)
	edit, err := t.edit(func(old entry) bool { return old.agrees(e, identity) }, func(line string, old entry) string {
		if keep || old.agrees(e, entryFields) {
			return line
		}
		return e.String()
	})
	if edit.Old == nil {
		edit.After = textedit.Ended(edit.Before) + e.String()
	}
	return edit, err
}

// Without returns the edit that removes the lines for a mount point: those of one device, if it is given.
func (t Table) Without(point, device string) (Edit, error) {
	return t.remove(func(old entry) bool { return old.At(point) && (device == "" || old.Of(device)) })
}

// remove takes a table that does not exist for an empty one.
func (t Table) remove(concerns func(entry) bool) (Edit, error) {
	edit, err := t.edit(concerns, func(string, entry) string { return "" })
	if errors.Is(err, fs.ErrNotExist) {
		return Edit{}, nil
	}
	return edit, err
}

// Diff shows the edit, but no password: not those of the lines around it either.
func (e Edit) Diff() string {
	password := regexp.MustCompile(`\b(pass|password2?|secret)=[^,\s]+`)
	return password.ReplaceAllString(textdiff.Unified(e.Before, e.After), "$1=<redacted>")
}

// Verdict is Salt's word for what [Table.With] found: present, new or change.
func (e Edit) Verdict() string {
	switch {
	case e.Before == e.After:
		return "present"
	case e.Old == nil:
		return "new"
	}
	return "change"
}
