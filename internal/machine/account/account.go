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
	"slices"
	"strconv"
	"strings"
)

// ErrUnknown is matched by the error for a user or group that does not exist.
var ErrUnknown = errors.New("does not exist")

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

// LookupUser finds a user by name.
func LookupUser(name string) (User, error) { return findUser(nameField, name) }

// LookupUID finds a user by id.
func LookupUID(uid int) (User, error) { return findUser(idField, strconv.Itoa(uid)) }

// LookupGroup finds a group by name.
func LookupGroup(name string) (Group, error) { return findGroup(nameField, name) }

// LookupGID finds a group by id.
func LookupGID(gid int) (Group, error) { return findGroup(idField, strconv.Itoa(gid)) }

// Users returns the users in /etc/passwd.
func Users() []User {
	var users []User
	for _, fields := range readDatabase("passwd", 7) {
		users = append(users, parseUser(fields))
	}
	return users
}

// Groups returns the groups in /etc/group.
func Groups() []Group {
	var groups []Group
	for _, fields := range readDatabase("group", 4) {
		groups = append(groups, parseGroup(fields))
	}
	return groups
}

// GroupIDs returns the ids of all the user's groups, the primary one first.
func (u User) GroupIDs() []int {
	ids := []int{u.GID}
	add := func(id int) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, group := range Groups() {
		if slices.Contains(group.Members, u.Name) {
			add(group.GID)
		}
	}
	listed, _ := getent("initgroups", u.Name) // only glibc's getent has this database
	for word := range strings.FieldsSeq(strings.TrimPrefix(listed, u.Name)) {
		if id, err := strconv.Atoi(word); err == nil {
			add(id)
		}
	}
	return ids
}

func findUser(field int, key string) (User, error) {
	fields, err := find("passwd", 7, field, key)
	if err != nil {
		return User{}, fmt.Errorf("the user %s %w", key, err)
	}
	return parseUser(fields), nil
}

func findGroup(field int, key string) (Group, error) {
	fields, err := find("group", 4, field, key)
	if err != nil {
		return Group{}, fmt.Errorf("the group %s %w", key, err)
	}
	return parseGroup(fields), nil
}

// find returns the fields of an entry. Its error is [ErrUnknown] only if every source has answered.
func find(database string, width, field int, key string) ([]string, error) {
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
	content, readErr := os.ReadFile("/etc/" + database)
	if fields := search(string(content)); fields != nil {
		return fields, nil
	}
	if errors.Is(readErr, fs.ErrNotExist) {
		readErr = nil
	}
	listed, err := getent(database, key)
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

// nsswitchFile is a variable for tests.
var nsswitchFile = "/etc/nsswitch.conf"

// getent asks the sources beyond the files, if the host has any, and returns "" if none has the key.
func getent(database, key string) (string, error) {
	nsswitch, _ := os.ReadFile(nsswitchFile)
	// No name starts with a dash, and only glibc's getent takes "--".
	if onlyFiles(string(nsswitch), database) || strings.HasPrefix(key, "-") {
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

func readDatabase(database string, width int) [][]string {
	content, _ := os.ReadFile("/etc/" + database)
	var entries [][]string
	for line := range strings.Lines(string(content)) {
		if fields := splitEntry(line, width); fields != nil {
			entries = append(entries, fields)
		}
	}
	return entries
}

func splitEntry(line string, width int) []string {
	fields := strings.Split(strings.TrimRight(line, "\n"), ":")
	if len(fields) != width || strings.HasPrefix(line, "#") {
		return nil
	}
	if _, err := strconv.ParseUint(fields[idField], 10, 32); err != nil {
		return nil
	}
	return fields
}

func parseUser(f []string) User {
	return User{Name: f[0], Password: f[1], UID: parseID(f[2]), GID: parseID(f[3]), Gecos: f[4], Home: f[5], Shell: f[6]}
}

func parseGroup(f []string) Group {
	members := strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })
	return Group{Name: f[0], Password: f[1], GID: parseID(f[2]), Members: members}
}

func parseID(digits string) int {
	id, _ := strconv.ParseUint(digits, 10, 32)
	return int(id)
}
