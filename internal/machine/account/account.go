// Package account looks up the users and groups of this machine.
//
// The runner is linked statically, so os/user would see only the files: this also
// asks getent about names that are not there (LDAP, SSSD).
// Nothing is cached, since any state may add a user.
package account

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ErrUnknown is matched by the error for a user or group that does not exist.
var ErrUnknown = errors.New("does not exist")

// Number returns a user's or group's id for printing. An id is kept in an int, as system calls
// take it, and on a 32-bit machine the upper half of the ids is negative there.
func Number(id int) int64 { return int64(uint32(id)) }

// FormatID returns an id as the account files write it.
func FormatID(id int) string { return strconv.FormatInt(Number(id), 10) }

// ParseID is the reverse of [FormatID].
func ParseID(digits string) (int, error) {
	id, err := strconv.ParseUint(digits, 10, 32)
	return int(id), err
}

// User is an entry of the passwd database.
type User struct {
	Name, Password     string
	UID, GID           int
	Gecos, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name, Password string
	GID            int
	Members        []string
}

const nameField, idField = 0, 2

// configDir is the directory of passwd, group and nsswitch.conf.
type configDir string

const etc configDir = "/etc"

// read returns the text of a file, or "" if there is none.
func (d configDir) read(name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(string(d), name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// LookupUser finds a user by name.
func LookupUser(name string) (User, error) { return etc.findUser(nameField, name) }

// LookupUID finds a user by id.
func LookupUID(uid int) (User, error) { return etc.findUser(idField, FormatID(uid)) }

// LookupGroup finds a group by name.
func LookupGroup(name string) (Group, error) { return etc.findGroup(nameField, name) }

// LookupGID finds a group by id.
func LookupGID(gid int) (Group, error) { return etc.findGroup(idField, FormatID(gid)) }

// Users returns the users in /etc/passwd.
func Users() ([]User, error) { return readEntries(etc, "passwd", 7, parseUser) }

// Groups returns the groups in /etc/group.
func Groups() ([]Group, error) { return readEntries(etc, "group", 4, parseGroup) }

// GroupIDs returns the ids of all the user's groups, the primary one first.
func (u User) GroupIDs() ([]int, error) {
	ids := []int{u.GID}
	add := func(id int) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	groups, err := Groups()
	for _, group := range groups {
		if slices.Contains(group.Members, u.Name) {
			add(group.GID)
		}
	}
	listed, _ := etc.getent("initgroups", u.Name) // only glibc's getent has this database
	for word := range strings.FieldsSeq(strings.TrimPrefix(listed, u.Name)) {
		if id, err := ParseID(word); err == nil {
			add(id)
		}
	}
	return ids, err
}

func (d configDir) findUser(field int, key string) (User, error) {
	fields, err := d.find("passwd", 7, field, key)
	if err != nil {
		return User{}, fmt.Errorf("the user %s %w", key, err)
	}
	return parseUser(fields), nil
}

func (d configDir) findGroup(field int, key string) (Group, error) {
	fields, err := d.find("group", 4, field, key)
	if err != nil {
		return Group{}, fmt.Errorf("the group %s %w", key, err)
	}
	return parseGroup(fields), nil
}

// find returns the fields of an entry. Its error is [ErrUnknown] only if every source has answered.
func (d configDir) find(database string, width, field int, key string) ([]string, error) {
	search := func(text string) []string {
		for line := range strings.Lines(text) {
			if !strings.Contains(line, key) {
				continue
			}
			if fields := splitEntry(line, width); fields != nil && fields[field] == key {
				return fields
			}
		}
		return nil
	}
	content, readErr := d.read(database)
	if fields := search(content); fields != nil {
		return fields, nil
	}
	listed, err := d.getent(database, key)
	if fields := search(listed); fields != nil {
		return fields, nil
	}
	if err = cmp.Or(readErr, err); err != nil {
		return nil, fmt.Errorf("cannot be looked up: %w", err)
	}
	return nil, ErrUnknown
}

// onlyFiles reports whether an nsswitch.conf gives a database no source but its file.
func onlyFiles(nsswitch, database string) bool {
	found := false
	for line := range strings.Lines(nsswitch) {
		line, _, _ = strings.Cut(line, "#")
		if name, sources, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == database {
			if strings.TrimSpace(sources) != "files" {
				return false
			}
			found = true
		}
	}
	if database == "initgroups" && !found {
		return onlyFiles(nsswitch, "group")
	}
	return found
}

// getent asks the sources beyond the files, if the host has any, and returns "" if none has the key.
func (d configDir) getent(database, key string) (string, error) {
	nsswitch, _ := d.read("nsswitch.conf") // without it, getent is asked
	// No name starts with a dash, and only glibc's getent takes "--".
	if onlyFiles(nsswitch, database) || strings.HasPrefix(key, "-") {
		return "", nil
	}
	program, _ := exec.LookPath("getent")
	out, err := exec.Command(cmp.Or(program, "/usr/bin/getent"), database, key).Output()
	const notFound = 2
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == notFound || errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("getent %s: %w", database, err)
	}
	return string(out), nil
}

func readEntries[Entry any](dir configDir, database string, width int, parse func([]string) Entry) ([]Entry, error) {
	content, err := dir.read(database)
	var entries []Entry
	for line := range strings.Lines(content) {
		if fields := splitEntry(line, width); fields != nil {
			entries = append(entries, parse(fields))
		}
	}
	return entries, err
}

func splitEntry(line string, width int) []string {
	fields := strings.Split(strings.TrimRight(line, "\n"), ":")
	if len(fields) != width || strings.HasPrefix(line, "#") {
		return nil
	}
	if _, err := ParseID(fields[idField]); err != nil {
		return nil
	}
	return fields
}

func parseUser(f []string) User {
	uid, _ := ParseID(f[2])
	gid, _ := ParseID(f[3])
	return User{Name: f[0], Password: f[1], UID: uid, GID: gid, Gecos: f[4], Home: f[5], Shell: f[6]}
}

func parseGroup(f []string) Group {
	members := strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })
	gid, _ := ParseID(f[2])
	return Group{Name: f[0], Password: f[1], GID: gid, Members: members}
}
