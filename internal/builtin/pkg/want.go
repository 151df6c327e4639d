package pkg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
)

// wantLatest is the version that stands for the newest one available.
const wantLatest = "latest"

// Want is a package as a tree asks for it.
type Want struct {
	Name    string
	Version string // empty, wantLatest, or conditions such as "1.2*" and ">=1.2,<2"
	Source  string // the URL of its file
	Tag     string // apk: the @TAG that followed its name
}

// pinned reports whether there are conditions on the version.
func (w Want) pinned() bool { return w.Version != "" && w.Version != wantLatest }

func (w Want) latest() bool { return w.Version == wantLatest }

// only returns the packages that pass a test.
func only(wants []Want, keep func(Want) bool) []Want {
	return slices.DeleteFunc(slices.Clone(wants), func(w Want) bool { return !keep(w) })
}

// Wants is a list of names, each of which may be a map to a version or a URL.
type Wants []Want

// Decode implements [arg.Decoder].
func (w *Wants) Decode(v data.Value) error {
	var items []data.Value
	if err := arg.Decode(&items, v); err != nil {
		return err
	}
	for _, item := range items {
		pairs, isMap := item.(*data.Map)
		if !isMap {
			var name string
			if err := arg.Decode(&name, item); err != nil {
				return fmt.Errorf("has an item that %w", err)
			}
			pairs = data.NewMap(name, nil)
		}
		for name, version := range pairs.All() {
			var want Want
			if errors.Join(arg.Decode(&want.Name, name), arg.Decode(&want.Version, version)) != nil || want.Name == "" {
				return fmt.Errorf("must list names, or maps from a name to one value, not %s", data.Repr(item))
			}
			*w = append(*w, want)
		}
	}
	return nil
}

// selection is the arguments that say which packages are meant.
type selection struct {
	Name    string         `arg:"name"`            // The package, unless pkgs is given.
	Version string         `arg:"version,keyword"` // Its version, which may have wildcards and comparisons, as in ">=1.2,<2".
	Pkgs    arg.Opt[Wants] `arg:"pkgs,keyword"`    // Several packages, each a name or a map from its name to its version.
}

// wants returns the packages under the names that they were given.
func (s selection) wants() []Want {
	wants := slices.Clone(s.Pkgs.Value)
	if !s.Pkgs.Set && s.Name != "" {
		wants = []Want{{Name: s.Name, Version: s.Version}}
	}
	for i, w := range wants {
		if name, version, ok := strings.Cut(w.Name, "="); ok && w.Version == "" && !strings.ContainsAny(name, "<>") {
			wants[i] = Want{Name: name, Version: version}
		}
	}
	return wants
}

// Validate refuses what a package manager would misread.
func (s selection) Validate() error {
	for _, w := range s.wants() {
		if err := checkNames(w.Name); err != nil {
			return err
		}
		if _, err := parseConditions(w.Version); err != nil {
			return fmt.Errorf("the version of %s %w", w.Name, err)
		}
	}
	return nil
}

func checkNames(names ...string) error {
	for _, name := range names {
		// To apt-get, a trailing minus means "remove".
		if name == "" || strings.HasPrefix(name, "-") || strings.HasSuffix(name, "-") {
			return fmt.Errorf("%q cannot be the name of a package", name)
		}
	}
	return nil
}

// Wanted returns the packages of a selection, under the names that the database uses.
func (h *host) Wanted(s selection) []Want {
	var wants []Want
	for _, w := range s.wants() {
		w = h.normalizeWant(w)
		wants = append(slices.DeleteFunc(wants, func(earlier Want) bool { return earlier.Name == w.Name }), w)
	}
	return wants
}

func (h *host) normalizeWant(w Want) Want {
	bare, tag := pkgmgr.SplitTag(w.Name)
	if w.Name = h.Normalize(w.Name); w.Name == bare {
		w.Tag = tag
	}
	return w
}

// expand replaces each pattern with those of the known names that it matches, sorted.
func expand(names, known []string) []string {
	var expanded []string
	for _, name := range names {
		matches := []string{name}
		if glob.IsPattern(name) {
			matches = slices.DeleteFunc(slices.Clone(known), func(other string) bool { return other != name && !glob.Match(name, other) })
			slices.Sort(matches)
		}
		expanded = append(expanded, slices.Compact(matches)...)
	}
	return expanded
}

// tagged returns the names by which to look the packages up in the repositories.
func tagged(wants []Want) []string {
	names := make([]string, len(wants))
	for i, w := range wants {
		names[i] = w.Name + w.Tag
	}
	return names
}

// normalizeAll returns names as the database has them.
func (h *host) normalizeAll(names []string) []string {
	normal := make([]string, len(names))
	for i, name := range names {
		normal[i] = h.Normalize(name)
	}
	return normal
}

// Names returns the names of the packages.
func Names(wants []Want) []string {
	names := make([]string, len(wants))
	for i, w := range wants {
		names[i] = w.Name
	}
	return names
}

// condition is one comparison: the orders of a version against the given one that meet it.
type condition struct {
	below, same, above bool
	version            string
}

func parseConditions(text string) ([]condition, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var conditions []condition
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimSpace(part)
		version := strings.TrimLeft(part, "<>=!")
		c, ok := map[string]condition{
			"": {same: true}, "=": {same: true}, "==": {same: true}, "!=": {below: true, above: true}, "<>": {below: true, above: true},
			"<": {below: true}, "<<": {below: true}, "<=": {below: true, same: true},
			">": {above: true}, ">>": {above: true}, ">=": {above: true, same: true},
		}[part[:len(part)-len(version)]]
		if c.version = strings.TrimSpace(version); !ok || c.version == "" {
			return nil, fmt.Errorf("has the malformed condition %q", part)
		}
		conditions = append(conditions, c)
	}
	return conditions, nil
}

// Satisfies reports whether a version meets all the conditions. Unless
// ignoreEpoch says otherwise, a test of equality that names no epoch ignores it.
func (h *host) Satisfies(version, conditions string, ignoreEpoch arg.Opt[bool]) bool {
	parsed, err := parseConditions(conditions)
	return err == nil && !slices.ContainsFunc(parsed, func(c condition) bool {
		have, equality := version, c.below == c.above
		if ignoreEpoch.Or(equality && !strings.Contains(c.version, ":")) {
			have, c.version = pkgmgr.WithoutEpoch(have), pkgmgr.WithoutEpoch(c.version)
		}
		if equality && glob.IsPattern(c.version) {
			return c.same != (glob.Match(c.version, have) || glob.Match(c.version, version))
		}
		order := h.Compare(have, c.version)
		return order < 0 && !c.below || order == 0 && !c.same || order > 0 && !c.above
	})
}
