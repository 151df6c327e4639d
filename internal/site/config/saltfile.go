package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
)

// Saltfile reads a program's section, such as salt-ssh, from the named
// Saltfile or else the first one that exists in the usual places.
func Saltfile(move relocate.Move, named, section string) (*Layer, error) {
	if named == "" {
		named = os.Getenv("SALT_SALTFILE")
	}
	candidates := []string{"Saltfile", hostfs.Expand("~/.salt/Saltfile")}
	if named != "" {
		candidates = []string{named}
	}
	for _, file := range candidates {
		whole, err := readFile(move.Path(file))
		if named == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && file != "Saltfile") {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the Saltfile: %w", err)
		}
		for _, key := range whole.Opts.Keys() {
			if name := data.Str(key); diag.Slip(name, []string{section}) != "" {
				return nil, &diag.Error{Pos: whole.positions[name], Err: diag.Misspelt("section", name, section)}
			}
		}
		if err := checkSections(whole, section); err != nil {
			return nil, err
		}
		value := whole.Opts.Get(section)
		opts, ok := value.(*data.Map)
		if !ok && value != nil {
			return nil, diag.Errorf(whole.positions[section], "%s must be a map of settings, not %s", section, data.TypeName(value))
		}
		return newLayer(opts, file), nil
	}
	return newLayer(nil, ""), nil
}

// checkSections refuses a Saltfile that has settings but no section with any, as one does that has lost its indentation.
func checkSections(whole *Layer, section string) (err error) {
	for key, value := range whole.Opts.All() {
		if _, isSection := value.(*data.Map); isSection {
			return nil
		}
		if name := data.Str(key); err == nil && value != nil && name != section {
			err = diag.Errorf(whole.positions[name], "%s is in no section, so it would have no effect; indent it below a line '%s:'", name, section)
		}
	}
	return err
}

// Pos returns where a key was set.
func (l *Layer) Pos(key string) diag.Pos { return l.positions[key] }
