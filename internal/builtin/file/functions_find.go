package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() { module.Register("file.find", module.ReadsHost, findArgs{}, find) }

type findArgs struct {
	Path     string       `arg:"path,required"`    // Where to start: a path or a glob.
	Name     string       `arg:"name,keyword"`     // A glob for the name.
	IName    string       `arg:"iname,keyword"`    // The same, whatever its case.
	Regex    string       `arg:"regex,keyword"`    // A regular expression for the start of the name.
	IRegex   string       `arg:"iregex,keyword"`   // The same, whatever its case.
	Type     string       `arg:"type,keyword"`     // Letters for the types, such as f and d.
	Owner    string       `arg:"owner,keyword"`    // Users, one of which owns it.
	Group    string       `arg:"group,keyword"`    // Groups, one of which owns it.
	Size     string       `arg:"size,keyword"`     // Its size, such as +10m for at least and -1k for at most.
	Mtime    string       `arg:"mtime,keyword"`    // Its least age, such as 1w2d, or with a minus its greatest.
	Grep     string       `arg:"grep,keyword"`     // A regular expression for its content.
	MinDepth int          `arg:"mindepth,keyword"` // The level to start at.
	MaxDepth arg.Opt[int] `arg:"maxdepth,keyword"` // The level to stop at.
	Print    string       `arg:"print,keyword"`    // What to return of each: some of path, name, size, type, mode, mtime, user, group and md5.

	_ struct{} `unsupported:"delete exec" inert:"test"`
}

// test is one of find's conditions. It sees what a symbolic link names.
type test func(path string, info fs.FileInfo) (bool, error)

// find returns the paths below a directory that meet all the given conditions, sorted.
func find(_ context.Context, _ *module.Env, a findArgs) ([]data.Value, error) {
	tests, err := a.tests()
	if err != nil {
		return nil, err
	}
	tops, err := expandGlob(a.Path)
	if err != nil {
		return nil, err
	}
	var found []data.Value
	consider := func(path string, info fs.FileInfo) error {
		if followed, err := os.Stat(path); err == nil {
			info = followed
		}
		for _, passes := range tests {
			if ok, err := passes(path, info); !ok || err != nil {
				return err
			}
		}
		row, err := a.describe(path, info)
		found = append(found, row)
		return err
	}
	for _, top := range tops {
		info, err := os.Lstat(top)
		if err == nil && a.MinDepth < 1 {
			err = consider(top, info)
		}
		if err == nil {
			err = a.walk(top, 1, consider)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(found, compareRows)
	return found, nil
}

// walk fails at what it may not read, since a part of the answer would look like all of it.
func (a findArgs) walk(dir string, depth int, visit func(string, fs.FileInfo) error) error {
	if depth > a.MaxDepth.Or(depth) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unlessAbsent(err)
	}
	for _, entry := range entries {
		path := strings.TrimSuffix(dir, "/") + "/" + entry.Name()
		if info, err := entry.Info(); unlessAbsent(err) != nil {
			return err
		} else if err == nil && depth >= a.MinDepth {
			if err := visit(path, info); err != nil {
				return err
			}
		}
		if entry.IsDir() {
			if err := a.walk(path, depth+1, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func compareRows(a, b data.Value) int {
	switch first := a.(type) {
	case *data.List:
		return slices.CompareFunc(first.Items, b.(*data.List).Items, compareRows)
	case int64:
		if second, ok := b.(int64); ok {
			return cmp.Compare(first, second)
		}
	}
	return strings.Compare(data.Str(a), data.Str(b))
}

func (a findArgs) tests() (tests []test, err error) {
	add := func(given string, build func(string) (test, error)) {
		if given != "" {
			t, buildErr := build(given)
			tests, err = append(tests, t), errors.Join(err, buildErr)
		}
	}
	// Salt's own reading of a glob, in which ? may match nothing.
	fromGlob := strings.NewReplacer(".", `\.`, "?", ".?", "*", ".*").Replace
	add(a.Name, func(name string) (test, error) { return nameTest(fromGlob(name)+"$", 0) })
	add(a.IName, func(name string) (test, error) { return nameTest(fromGlob(name)+"$", pyre.IgnoreCase) })
	add(a.Regex, func(pattern string) (test, error) { return nameTest(pattern, 0) })
	add(a.IRegex, func(pattern string) (test, error) { return nameTest(pattern, pyre.IgnoreCase) })
	add(a.Type, typeTest)
	add(a.Owner, func(names string) (test, error) { return ownerTest(names, false), nil })
	add(a.Group, func(names string) (test, error) { return ownerTest(names, true), nil })
	add(a.Size, sizeTest)
	add(a.Mtime, ageTest)
	add(a.Grep, contentTest)
	return tests, err
}

func words(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func nameTest(pattern string, flags pyre.Flags) (test, error) {
	compiled, err := pyre.Compile(pattern, flags)
	return func(path string, _ fs.FileInfo) (bool, error) {
		match, err := compiled.Match(path[strings.LastIndex(path, "/")+1:])
		return match != nil, err
	}, err
}

func typeTest(letters string) (test, error) {
	if strings.Trim(letters, "bcdpfls, ") != "" {
		return nil, fmt.Errorf("the type %q is not made of the letters bcdpfls", letters)
	}
	return func(_ string, info fs.FileInfo) (bool, error) {
		_, letter := typeOf(info)
		return strings.Contains(letters, letter), nil
	}, nil
}

func ownerTest(names string, isGroup bool) test {
	wanted, known := words(names), map[int]bool{}
	return func(_ string, info fs.FileInfo) (bool, error) {
		id, nameOf := hostfs.PermsOf(info).User.Number.Value, hostfs.UserName
		if isGroup {
			id, nameOf = hostfs.PermsOf(info).Group.Number.Value, hostfs.GroupName
		}
		if _, seen := known[id]; !seen {
			known[id] = slices.Contains(wanted, strconv.Itoa(id)) || slices.Contains(wanted, data.Str(nameOf(id)))
		}
		return known[id], nil
	}
}

func sizeTest(given string) (test, error) {
	size, unit, err := hostfs.ParseSize(strings.TrimLeft(given, "+-"))
	return func(_ string, info fs.FileInfo) (bool, error) {
		switch given[0] {
		case '-':
			return info.Size() <= size, nil
		case '+':
			return info.Size() >= size, nil
		}
		return info.Size() >= size && info.Size() < size+unit, nil
	}, err
}

func ageTest(given string) (test, error) {
	var age time.Duration
	const day = 24 * time.Hour
	units := map[string]time.Duration{"w": 7 * day, "d": day, "": day, "h": time.Hour, "m": time.Minute, "s": time.Second}
	for rest := strings.ToLower(strings.ReplaceAll(strings.TrimLeft(given, "+-"), " ", "")); rest != ""; {
		after := strings.TrimLeft(rest, "0123456789.")
		number, err := strconv.ParseFloat(rest[:len(rest)-len(after)], 64)
		letter := after[:min(1, len(after))]
		if err != nil || units[letter] == 0 {
			return nil, fmt.Errorf("the mtime %q is not an age such as 1w2d3h", given)
		}
		age, rest = age+time.Duration(number*float64(units[letter])), after[len(letter):]
	}
	limit := time.Now().Add(-age)
	return func(path string, info fs.FileInfo) (bool, error) {
		return modTime(path, info).After(limit) == (given[0] == '-'), nil
	}, nil
}

// modTime is info.ModTime, which on a 32-bit machine is wrong after 2038.
func modTime(path string, info fs.FileInfo) time.Time {
	if strconv.IntSize == 32 {
		if _, modified, _, err := hostfs.Times(path, !hostfs.IsLink(info)); err == nil {
			return modified
		}
	}
	return info.ModTime()
}

func contentTest(pattern string) (test, error) {
	return func(path string, info fs.FileInfo) (bool, error) {
		if !info.Mode().IsRegular() {
			return false, nil
		}
		text, err := hostfs.ReadText(path)
		if err != nil {
			return false, err
		}
		return textedit.Search(pattern, 0, text)
	}, nil
}

func (a findArgs) describe(path string, info fs.FileInfo) (data.Value, error) {
	row := new(data.List)
	for _, column := range words(cmp.Or(a.Print, "path")) {
		value, err := describeColumn(column, path, info)
		if err != nil {
			return nil, err
		}
		row.Append(value)
	}
	if len(row.Items) == 1 {
		return row.Items[0], nil
	}
	return row, nil
}

func describeColumn(column, path string, info fs.FileInfo) (any, error) {
	switch column {
	case "path":
		return path, nil
	case "name":
		return path[strings.LastIndex(path, "/")+1:], nil
	case "size":
		return info.Size(), nil
	case "type":
		_, letter := typeOf(info)
		return letter, nil
	case "mode":
		return int(info.Mode().Perm()), nil
	case "mtime":
		return modTime(path, info).Unix(), nil
	case "user":
		return hostfs.UserName(hostfs.PermsOf(info).User.Number.Value), nil
	case "group":
		return hostfs.GroupName(hostfs.PermsOf(info).Group.Number.Value), nil
	case "md5":
		if !info.Mode().IsRegular() {
			return "", nil
		}
		sum, err := fetch.SumOfFile("md5", path)
		return sum.Hex, err
	}
	return nil, fmt.Errorf("the option print has no column %q", column)
}
