package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// InUsualPlaces reports whether there is any config that needs no flag: one
// that the environment names, a Saltfile here or at home, or a file in dir.
func InUsualPlaces(dir string, masterless bool) bool {
	role := filepath.Join(dir, fileName(masterless))
	paths := []string{"Saltfile", hostfs.Expand("~/.salt/Saltfile"), role}
	if !masterless {
		paths = append(paths, filepath.Join(dir, "roster"))
	}
	parts, _ := filepath.Glob(role + ".d/*.conf") // the pattern is valid
	return os.Getenv("SALT_SALTFILE")+os.Getenv("SALT_CONFIG_DIR") != "" || parts != nil || slices.ContainsFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
}

// SaltfileAbove returns the nearest folder above the current one, on the same filesystem, that has a Saltfile, or "".
// A Saltfile can have programs run, so it is an error if another user could have written it, or what lies beside it.
func SaltfileAbove() (string, error) {
	dir, err := syscall.Getwd() // without the links in $PWD
	if err != nil {
		return "", nil //nolint:nilerr // a folder that was removed has none above it
	}
	for device := deviceOf(dir); dir != "/"; {
		if dir = filepath.Dir(dir); deviceOf(dir) != device {
			break
		}
		file := filepath.Join(dir, "Saltfile")
		if _, err := os.Lstat(file); err != nil {
			continue
		}
		for _, path := range []string{file, dir} {
			if err := checkOwn(path); err != nil {
				return "", fmt.Errorf("%s is not used, since %s %w; name it with --saltfile if you trust it", file, path, err)
			}
		}
		return dir, nil
	}
	return "", nil
}

func deviceOf(path string) any {
	var info syscall.Stat_t
	_ = syscall.Stat(path, &info) // then it is no device's
	return info.Dev
}

// checkOwn also takes the user who has run sudo, as git does.
func checkOwn(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	owner, user := int(info.Sys().(*syscall.Stat_t).Uid), os.Geteuid()
	switch {
	case owner != user && (user != 0 || os.Getenv("SUDO_UID") != fmt.Sprint(owner)):
		return errors.New("belongs to another user")
	case info.Mode()&fs.FileMode(0o002) != 0:
		return errors.New("can be written by anyone")
	}
	return nil
}
