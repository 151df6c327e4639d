// Package hostfs is the work on this machine's filesystem that states and
// functions share: owners and modes, folders, copies and moves.
package hostfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/xssh/xssh/internal/machine/account"
)

// Expand replaces a leading ~ or ~user by the home folder, if there is one.
func Expand(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home := os.Getenv("HOME")
	if name != "" || home == "" {
		user, err := account.LookupUser(name)
		if name == "" {
			user, err = account.LookupUID(os.Getuid())
		}
		if err != nil {
			return path
		}
		home = user.Home
	}
	if rest := path[1+len(name):]; rest != "" {
		return strings.TrimRight(home, "/") + rest
	}
	return home
}

// CheckAbsolute refuses the paths that [Absolute] would refuse on any host.
func CheckAbsolute(paths ...string) error {
	for _, path := range paths {
		if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
			return notAbsolute(path)
		}
	}
	return nil
}

func notAbsolute(path string) error { return fmt.Errorf("%q is not an absolute path", path) }

// Absolute expands and cleans a path, and refuses a relative one.
func Absolute(path string) (string, error) {
	path = Expand(path)
	if !filepath.IsAbs(path) {
		return "", notAbsolute(path)
	}
	// After a symbolic link, ".." is not the folder that the text suggests.
	if at := strings.LastIndex(path+"/", "/../"); at >= 0 {
		head, rest := path[:at+len("/..")], path[at+len("/.."):]
		resolved, err := filepath.EvalSymlinks(head)
		if literal, _ := filepath.EvalSymlinks(filepath.Clean(head)); err == nil && resolved != literal {
			path = resolved + rest
		}
	}
	return filepath.Clean(path), nil
}

// Within reports whether a clean path is the folder or lies below it.
func Within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// Stat describes the file at a path, or returns nil if there is none.
func Stat(path string, follow bool) (fs.FileInfo, error) {
	stat := os.Lstat
	if follow {
		stat = os.Stat
	}
	info, err := stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

// IsAbsent tells the error for a path that leads nowhere from a fault, such as an unreadable folder, that hides what is there.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENAMETOOLONG)
}

// FileExists reports whether a path leads to a regular file, and fails if that cannot be known.
func FileExists(path string) (bool, error) { return leadsTo(path, fs.FileMode.IsRegular) }

// DirExists is [FileExists] for a folder.
func DirExists(path string) (bool, error) { return leadsTo(path, fs.FileMode.IsDir) }

func leadsTo(path string, is func(fs.FileMode) bool) (bool, error) {
	info, err := os.Stat(path)
	if IsAbsent(err) {
		return false, nil
	}
	return err == nil && is(info.Mode()), err
}

// IsDir reports whether a path leads to a folder. Where "no" would be taken for an answer, use [DirExists].
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsFile reports whether a path leads to a regular file. Where "no" would be taken for an answer, use [FileExists].
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsLink reports whether info, which may be nil, describes a symbolic link.
func IsLink(info fs.FileInfo) bool { return info != nil && info.Mode()&fs.ModeSymlink != 0 }

// ExpandVariables replaces $NAME and ${NAME} from the environment, unless one of them is not set.
func ExpandVariables(path string) string {
	known := true
	expanded := os.Expand(path, func(name string) string {
		value, set := os.LookupEnv(name)
		known = known && set
		return value
	})
	if !known {
		return path
	}
	return expanded
}
