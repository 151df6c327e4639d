// Package account looks up the users and groups of this machine.
//
// The runner is linked statically and so cannot load NSS modules: it reads the
// files, and asks getent about names that are not there (LDAP, SSSD).
// Nothing is cached, since any state may add a user.
package account

import (
	"errors"
	"fmt"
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
	for _, word := range strings.Fields(strings.TrimPrefix(getent("initgroups", u.Name), u.Name)) {
		if id, err := strconv.Atoi(word); err == nil {
			add(id)
		}
	}
	return ids
}

func findUser(field int, key string) (User, error) {
	if fields := find("passwd", 7, field, key); fields != nil {
		return parseUser(fields), nil
	}
	return User{}, fmt.Errorf("the user %s %w", key, ErrUnknown)
}

func findGroup(field int, key string) (Group, error) {
	if fields := find("group", 4, field, key); fields != nil {
		return parseGroup(fields), nil
	}
	return Group{}, fmt.Errorf("the group %s %w", key, ErrUnknown)
}

func find(database string, width, field int, key string) []string {
	content, _ := os.ReadFile("/etc/" + database)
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
	if fields := search(string(content)); fields != nil {
		return fields
	}
	return search(getent(database, key))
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

// getent asks the sources beyond the files, if the host has any.
func getent(database, key string) string {
	if nsswitch, _ := os.ReadFile("/etc/nsswitch.conf"); onlyFiles(string(nsswitch), database) {
		return ""
	}
	out, _ := exec.Command("getent", "--", database, key).Output()
	return string(out)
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
