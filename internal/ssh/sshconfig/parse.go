// Package sshconfig reads OpenSSH's client configuration and says which of its
// settings apply to a host. The libraries for this reject or misread Match.
package sshconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Config is a sequence of parsed files. It is safe for concurrent use.
type Config struct {
	files      []file
	wantsFinal bool
	resolves   func(ctx context.Context, name string) bool
}

// file is indexed, since a generated one may have a block for each of thousands of hosts.
type file struct {
	sections []section
	byName   map[string][]int // the sections that only spell out names
	general  []int            // all others
}

func newFile(sections []section) file {
	f := file{sections: sections, byName: map[string][]int{}}
	for i, s := range sections {
		if s.hosts == nil || slices.ContainsFunc(s.hosts, IsPattern) {
			f.general = append(f.general, i)
			continue
		}
		for _, name := range s.hosts {
			f.byName[name] = append(f.byName[name], i)
		}
	}
	return f
}

// candidates returns, in order, the sections that may apply to a name.
func (f file) candidates(name string) []int {
	indexes := slices.Concat(f.general, f.byName[name])
	slices.Sort(indexes)
	return indexes
}

// section is a Host or Match block, or the lines ahead of the first.
type section struct {
	hosts    []string
	criteria []criterion
	pos      diag.Pos
	entries  []entry
}

// entry is an option, or the files that an Include names.
type entry struct {
	option   Option
	included []file
}

const (
	systemFolder    = "/etc/ssh"
	deepestIncludes = 16
)

// Load reads one file, as ssh -F does. The path "none" reads nothing, and
// the empty path reads the user's file and then the system's.
func Load(path string) (*Config, error) {
	c := &Config{resolves: resolves}
	userFolder := hostfs.Expand("~/.ssh")
	switch path {
	case "none":
		return c, nil
	case "":
		for _, path := range []string{filepath.Join(userFolder, "config"), filepath.Join(systemFolder, "ssh_config")} {
			if _, err := os.Stat(path); err != nil {
				continue
			}
			parsed, err := c.read(path, filepath.Dir(path), 0)
			if err != nil {
				return nil, err
			}
			c.files = append(c.files, parsed)
		}
		return c, nil
	}
	parsed, err := c.read(hostfs.Expand(path), userFolder, 0)
	c.files = []file{parsed}
	return c, err
}

func (c *Config) read(path, includeFolder string, depth int) (file, error) {
	text, err := textenc.ReadFile(path)
	if err != nil {
		return file{}, fmt.Errorf("cannot read the ssh config: %w", err)
	}
	parsed, pos := []section{{}}, diag.Pos{File: path}
	for line := range strings.Lines(text) {
		pos.Line++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		option, err := ParseOption(line)
		if err != nil || option.Key == "host" { // a pattern with a false space in it would match nothing, in silence
			bare, _, _ := strings.Cut(line, "#")
			err = cmp.Or(textenc.CheckSpaces(bare), err)
		}
		if err != nil {
			return file{}, &diag.Error{Pos: pos, Err: err}
		}
		option.Pos = pos
		current := &parsed[len(parsed)-1]
		switch option.Key {
		case "host":
			parsed = append(parsed, section{hosts: option.Args, pos: pos})
		case "match":
			criteria, err := c.parseCriteria(option)
			if err != nil {
				return file{}, err
			}
			parsed = append(parsed, section{criteria: criteria, pos: pos})
		case "include":
			included, err := c.include(option, includeFolder, depth+1)
			if err != nil {
				return file{}, err
			}
			current.entries = append(current.entries, entry{included: included})
		default:
			current.entries = append(current.entries, entry{option: option})
		}
	}
	return newFile(parsed), nil
}

func (c *Config) include(option Option, dir string, depth int) ([]file, error) {
	if depth > deepestIncludes {
		return nil, option.Errorf("nests more than %d deep: does a file include itself?", deepestIncludes)
	}
	var files []file
	for _, pattern := range option.Args {
		// Files are read once for all hosts, so no token of a host can name one.
		pattern, err := Tokens{'d': hostfs.Expand("~")}.ExpandPath(pattern)
		if err != nil {
			return nil, option.Errorf("%w", err)
		}
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return nil, option.Errorf("has a bad pattern: %w", err)
		}
		for _, path := range paths {
			hidden := strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
			if info, err := os.Stat(path); hidden || errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
				continue
			}
			parsed, err := c.read(path, dir, depth)
			if err != nil {
				return nil, err
			}
			files = append(files, parsed)
		}
	}
	return files, nil
}

// Alias is a name that a Host line spells out.
type Alias struct {
	Name string
	Pos  diag.Pos
}

// Aliases returns the names on Host lines that are not patterns, each once.
func (c *Config) Aliases() []Alias {
	var aliases []Alias
	seen := map[string]bool{}
	var walk func([]file)
	walk = func(files []file) {
		for _, f := range files {
			for _, s := range f.sections {
				for _, name := range s.hosts {
					if !IsPattern(name) && !seen[name] {
						seen[name] = true
						aliases = append(aliases, Alias{name, s.pos})
					}
				}
				for _, e := range s.entries {
					walk(e.included)
				}
			}
		}
	}
	walk(c.files)
	return aliases
}
