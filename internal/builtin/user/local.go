package user

import (
	"fmt"

	"github.com/xssh/xssh/internal/machine/account"
)

// Scope is the argument by which an account is told from one of the same name in a directory service.
type Scope struct {
	Local bool `arg:"local,keyword"` // Count only an account in this host's own files, not one from a directory service such as LDAP.
}

func (s Scope) findUser(name string) (account.User, error) {
	if !s.Local {
		return account.LookupUser(name)
	}
	return findLocal("user", name, account.Users, func(u account.User) string { return u.Name })
}

func (s Scope) findGroup(name string) (account.Group, error) {
	if !s.Local {
		return account.LookupGroup(name)
	}
	return findLocal("group", name, account.Groups, func(g account.Group) string { return g.Name })
}

func findLocal[Entry any](kind, name string, list func() ([]Entry, error), nameOf func(Entry) string) (none Entry, err error) {
	entries, err := list()
	if err != nil {
		return none, err
	}
	for _, entry := range entries {
		if nameOf(entry) == name {
			return entry, nil
		}
	}
	return none, fmt.Errorf("the local %s %s %w", kind, name, account.ErrUnknown)
}

// passesDirectory reports whether a new account must be made without asking the directory service:
// it has that name, which useradd and groupadd would refuse, or it does not answer.
func (s Scope) passesDirectory(name string) bool {
	if !s.Local {
		return false
	}
	_, userErr := account.LookupUser(name)
	_, groupErr := account.LookupGroup(name)
	return userErr == nil || groupErr == nil || unlessUnknown(userErr) != nil || unlessUnknown(groupErr) != nil
}
