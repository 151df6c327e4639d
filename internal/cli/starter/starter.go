// Package starter writes the small site that xssh --init gives a new user.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

//go:embed site
var embedded embed.FS

type file struct{ name, text string }

// Write writes the site into dir, and returns the names of its files. The roster lists hosts or, without any, an example.
// It writes all of the files or none, and never over one that is there.
func Write(dir string, hosts []string) (names []string, err error) {
	files, err := filesFor(hosts)
	if err != nil {
		return nil, err
	}
	var taken []string
	for _, f := range files {
		names = append(names, f.name)
		if _, err := os.Lstat(filepath.Join(dir, f.name)); err == nil {
			taken = append(taken, filepath.Join(dir, f.name))
		}
	}
	if taken != nil {
		return nil, fmt.Errorf("nothing was written, because that would overwrite %s; name another folder", strings.Join(taken, ", "))
	}
	var made creation
	for _, f := range files {
		if err := made.write(filepath.Join(dir, f.name), f.text); err != nil {
			made.undo()
			return nil, fmt.Errorf("nothing was written: %w", err)
		}
	}
	return names, nil
}

func filesFor(hosts []string) (files []file, err error) {
	err = fs.WalkDir(embedded, "site", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := embedded.ReadFile(path)
		f := file{strings.TrimPrefix(path, "site/"), string(content)}
		if f.name == "roster" && hosts != nil {
			f.text = rosterOf(hosts)
		}
		files = append(files, f)
		return err
	})
	return files, err
}

var plainID = regexp.MustCompile(`^\w[\w.-]*$`)

// rosterOf gives the hosts no fields, so that the ssh config stays the one place that says how to reach them.
func rosterOf(hosts []string) string {
	var text strings.Builder
	text.WriteString("# The hosts, by id. Your ssh config says how to reach each; where it names no user, that is root.\n" +
		"# Remove those that xssh is not to manage. Fields go between the braces, as in {sudo: True, groups: [web]}.\n")
	for _, id := range hosts {
		if !plainID.MatchString(id) {
			id = strings.ReplaceAll(strconv.Quote(id), "{", `\x7b`) // a roster is also a template
		}
		text.WriteString(id + ": {}\n")
	}
	return text.String()
}

// creation is the files and folders that have been made, in order.
type creation []string

func (c *creation) write(path, text string) error {
	if err := c.makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	*c = append(*c, path)
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (c *creation) makeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := c.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	*c = append(*c, dir)
	return nil
}

func (c *creation) undo() {
	for _, path := range slices.Backward(*c) {
		_ = os.Remove(path) // the fault that led here is the one to tell
	}
}
