// Package plugin runs a tree's custom Python (_modules, _states, _grains, _tops, _pillar, _runners,
// _renderers and the py renderer), and what is borrowed from an installed Salt, in one small Python process, started on first need.
package plugin

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/salt/fileserver"
)

// Kind is what a module is for, named as its folder is, less the underscore.
type Kind string

// The kinds that xssh runs.
const (
	Modules   Kind = "modules"
	States    Kind = "states"
	Grains    Kind = "grains"
	Utils     Kind = "utils"
	Tops      Kind = "tops"
	Pillar    Kind = "pillar"
	Runners   Kind = "runners"
	Renderers Kind = "renderers"
)

// Source is one custom module, or a file beside them that they may import.
type Source struct {
	Kind    Kind   `arg:"kind" data:"kind"`
	Name    string `arg:"name" data:"name"`
	Origin  string `arg:"origin" data:"origin"`
	Package bool   `arg:"package" data:"package"`
	Text    string `arg:"text" data:"text"`
	// Families is the names that it may load under. They are read from the text,
	// so that a tree needs Python only when it calls one of them. A file that is only imported has none.
	Families []string `arg:"families" data:"families"`
}

// Decode implements [arg.Decoder].
func (s *Source) Decode(v data.Value) error {
	fields, _ := v.(*data.Map)
	_, err := arg.Bind(s, arg.List{Keywords: fields})
	return err
}

// Folders is where a config keeps modules, beside the file roots.
type Folders struct {
	ModuleDirs []string `arg:"module_dirs"`
	Extensions string   `arg:"extension_modules"`
	RunnerDirs []string `arg:"runner_dirs"`
}

// Scan returns the modules in load order: module_dirs from last to first, then
// those of the file roots and extension_modules together, by name, then runner_dirs.
// Of two with one name the first wins, so a synced copy never hides its original.
func Scan(ctx context.Context, files fileserver.Files, folders Folders) ([]Source, error) {
	var all []Source
	var errs []error
	keep := func(sources []Source, err error) []Source {
		errs = append(errs, err)
		return sources
	}
	for _, kind := range []Kind{Modules, States, Grains, Utils, Tops, Pillar, Runners, Renderers} {
		var found []Source
		for _, dir := range slices.Backward(folders.ModuleDirs) {
			found = append(found, keep(readFolder(kind, filepath.Join(dir, string(kind)), true))...)
			found = append(found, keep(readFolder(kind, filepath.Join(dir, "_"+string(kind)), true))...)
			if kind == Modules {
				found = append(found, keep(readFolder(kind, dir, false))...)
			}
		}
		synced := keep(readRoots(ctx, files, kind, nil))
		if folders.Extensions != "" {
			// The default folder may lie where this user cannot look.
			if copies, err := readFolder(kind, filepath.Join(folders.Extensions, string(kind)), true); !errors.Is(err, fs.ErrPermission) {
				synced = append(synced, keep(copies, err)...)
			}
		}
		slices.SortStableFunc(synced, func(a, b Source) int { return cmp.Compare(a.Name, b.Name) })
		if kind == Runners {
			for _, dir := range folders.RunnerDirs {
				synced = append(synced, keep(readFolder(kind, dir, true))...)
			}
		}
		all = append(all, firstOfEachName(append(found, synced...))...)
	}
	return all, errors.Join(errs...)
}

// ReadRoots returns the modules in salt://_KIND of the given environments, or of all, base first.
func ReadRoots(ctx context.Context, files fileserver.Files, kind Kind, envs []string) ([]Source, error) {
	sources, err := readRoots(ctx, files, kind, envs)
	return slices.DeleteFunc(sources, func(s Source) bool { return len(s.Families) == 0 }), err
}

func readRoots(ctx context.Context, files fileserver.Files, kind Kind, envs []string) ([]Source, error) {
	if envs == nil {
		envs = append([]string{"base"}, slices.DeleteFunc(slices.Clone(files.Envs()), func(env string) bool { return env == "base" })...)
	}
	var found []Source
	for _, env := range envs {
		dir := "_" + string(kind)
		entries, err := files.List(ctx, fileserver.Ref{Saltenv: env, Path: dir})
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name, ok := moduleName(strings.TrimPrefix(entry.Path, dir+"/"))
			if !ok || entry.Dir {
				continue
			}
			ref := fileserver.Ref{Saltenv: env, Path: entry.Path}
			text, err := fileserver.ReadText(ctx, files, ref)
			if err != nil {
				return nil, err
			}
			found = append(found, newSource(kind, name, ref.String(), text))
		}
	}
	return firstOfEachName(found), nil
}

// moduleName takes NAME.py and NAME/__init__.py, at any depth. The name has a slash where Python has a dot.
func moduleName(relative string) (string, bool) {
	name, ok := strings.CutSuffix(strings.Replace(relative, "/__init__.py", ".py", 1), ".py")
	return name, ok && name != "__init__" && !strings.Contains("/"+name, "/.")
}

// readFolder reads the modules of a folder and, if deep, the other files of its packages.
func readFolder(kind Kind, dir string, deep bool) ([]Source, error) {
	files, err := glob.Files(dir, "*.py")
	if err != nil {
		return nil, err
	}
	patterns := []string{"*/__init__.py"}
	if deep {
		patterns = []string{"*/*.py", "*/*/*.py", "*/*/*/*.py"}
	}
	for _, pattern := range patterns {
		more, err := glob.Files(dir, pattern)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	var found []Source
	for _, file := range slices.Sorted(slices.Values(files)) {
		name, ok := moduleName(strings.TrimPrefix(file, filepath.Clean(dir)+"/"))
		if !ok {
			continue
		}
		text, err := textenc.ReadFile(file)
		if err != nil {
			return nil, err
		}
		found = append(found, newSource(kind, name, file, text))
	}
	return found, err
}

func firstOfEachName(sources []Source) []Source {
	seen := map[string]bool{}
	return slices.DeleteFunc(sources, func(s Source) bool {
		repeated := seen[s.Name]
		seen[s.Name] = true
		return repeated
	})
}

var patterns = sync.OnceValue(func() (p struct{ naming, quoted *regexp.Regexp }) {
	p.naming = regexp.MustCompile(`(?m)^__virtualname__\s*=.*|^def __virtual__.*(\n([ \t\r#].*)?)*`)
	p.quoted = regexp.MustCompile(`(?:__virtualname__\s*=|return)[ (]*["'](\w+)["']`)
	return p
})

func newSource(kind Kind, name, origin, text string) Source {
	s := Source{Kind: kind, Name: name, Origin: origin, Text: text, Package: path.Base(origin) == "__init__.py"}
	if strings.Contains(name, "/") || strings.HasPrefix(name, "_") {
		return s
	}
	s.Families = []string{name}
	for _, naming := range patterns().naming.FindAllString(text, -1) {
		for _, found := range patterns().quoted.FindAllStringSubmatch(naming, -1) {
			s.Families = append(s.Families, found[1])
		}
	}
	return s
}

// mayDefine reports whether the text could define a function, without running it.
func (s Source) mayDefine(function string) bool {
	name := regexp.QuoteMeta(function)
	pattern := `(?m)^\s*def ` + name + `_?\s*\(|^` + name + `\s*=|^from .* import .*(\*|\b` + name + `\b)|__func_alias__[^}]*["']` + name + `["']`
	matched, _ := regexp.MatchString(pattern, s.Text)
	return matched
}
