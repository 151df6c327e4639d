package pkgrepo

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// aptSources is apt's files of sources, being edited. What is not edited keeps its text.
type aptSources struct {
	dir    string
	before map[string]string
	blocks []*block
}

// block is a line, or a stanza with the blank lines after it.
type block struct {
	file, text string
	sources    []aptSource
}

// fileEdit is a file's text before and after a change.
type fileEdit struct{ Path, Before, After string }

func isDeb822(path string) bool { return strings.HasSuffix(path, ".sources") }

// readSources reads the sources in apt's folder, and in one more file if that is named.
func readSources(dir, also string) (*aptSources, error) {
	lists, _ := filepath.Glob(dir + "/sources.list.d/*.list")
	stanzas, _ := filepath.Glob(dir + "/sources.list.d/*.sources")
	all := &aptSources{dir: dir, before: map[string]string{}}
	for _, path := range slices.Concat([]string{dir + "/sources.list"}, lists, stanzas, []string{also}) {
		if _, seen := all.before[path]; seen || path == "" {
			continue
		}
		text, err := hostfs.ReadIfAny(path)
		if err != nil {
			return nil, err
		}
		all.before[path] = text
		all.parse(path, text)
	}
	return all, nil
}

func (all *aptSources) parse(path, text string) {
	var pieces []string
	ended := true
	for line := range strings.Lines(text) {
		blank := strings.TrimSpace(line) == ""
		if len(pieces) == 0 || !isDeb822(path) || ended && !blank {
			pieces = append(pieces, "")
		}
		pieces[len(pieces)-1] += line
		ended = blank
	}
	for _, piece := range pieces {
		b := &block{file: path, text: piece}
		if isDeb822(path) {
			b.sources = parseStanza(piece)
		} else if s, err := parseSource(piece); err == nil {
			b.sources = []aptSource{s}
		}
		for i := range b.sources {
			b.sources[i].File = path
		}
		all.blocks = append(all.blocks, b)
	}
}

// hold makes these the block's sources. A stanza that stood for several becomes one stanza for each.
func (b *block) hold(sources ...aptSource) {
	b.sources, b.text = sources, ""
	for _, s := range sources {
		if isDeb822(b.file) {
			b.text += s.stanza() + "\n"
		} else {
			b.text += s.Line() + "\n"
		}
	}
}

// List returns every source.
func (all *aptSources) List() []aptSource {
	var list []aptSource
	for _, b := range all.blocks {
		list = append(list, b.sources...)
	}
	return list
}

// Find returns the first source that matches, an enabled one before any other, or nil.
func (all *aptSources) Find(matches func(aptSource) bool) (found *aptSource) {
	for _, s := range all.List() {
		if matches(s) && (found == nil || found.Disabled && !s.Disabled) {
			found = &s
		}
	}
	return found
}

// over returns what an existing source becomes to be as wanted. A stanza often
// serves more than was asked for, so it keeps its other components and options.
func (s aptSource) over(old aptSource) aptSource {
	s.Comment, s.File = cmp.Or(s.Comment, old.Comment), cmp.Or(s.File, old.File)
	if !isDeb822(old.File) || s.File != old.File {
		s.Comment = strings.ReplaceAll(s.Comment, "\n", " ")
		return s
	}
	options := s.Options
	s.Options = old.Options
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		s.SetOption(key, value)
	}
	s.Components = append(slices.Clone(old.Components), without(s.Components, old.Components)...)
	return s
}

func without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}

// Set makes a source as wanted, and returns it as it was, if it was there, and as
// it is now. As in Salt, one that is already right stays in whichever file has it.
func (all *aptSources) Set(want aptSource) (old *aptSource, now aptSource) {
	var home *block
	var at int
	// A disabled entry settles nothing while another enables the same lists.
	enables := func(s aptSource) bool { return !s.Disabled && s.Overlaps(want) }
	stillEnabled := want.Disabled && slices.ContainsFunc(all.List(), enables)
	if stillEnabled {
		defer all.disable(enables)
	}
	for _, b := range all.blocks {
		for i, s := range b.sources {
			if !s.Overlaps(want) {
				continue
			}
			inPlace := want
			inPlace.File = s.File
			if !stillEnabled && s.Equal(inPlace.over(s)) {
				return &s, s
			}
			if old == nil || old.Disabled && !s.Disabled {
				old, home, at = &s, b, i
			}
		}
	}
	if old != nil {
		want = want.over(*old)
		if want.File == old.File {
			home.hold(slices.Replace(home.sources, at, at+1, want)...)
			return old, want
		}
		home.hold(slices.Delete(home.sources, at, at+1)...)
	}
	want.File = cmp.Or(want.File, all.dir+"/sources.list")
	added := &block{file: want.File}
	added.hold(want)
	all.blocks = append(all.blocks, added)
	return old, want
}

func (all *aptSources) disable(matches func(aptSource) bool) {
	for _, b := range all.blocks {
		for i, s := range b.sources {
			if matches(s) {
				b.sources[i].Disabled = true
				b.hold(b.sources...)
			}
		}
	}
}

// Clean leaves a file with no enabled source but the one given.
func (all *aptSources) Clean(path string, keep aptSource) {
	stale := slices.ContainsFunc(all.List(), func(s aptSource) bool { return s.File == path && !s.Disabled && !s.Equal(keep) })
	if !stale && all.text(path) == all.before[path] {
		return
	}
	all.blocks = slices.DeleteFunc(all.blocks, func(b *block) bool { return b.file == path })
	if keep.File == path {
		only := &block{file: path}
		only.hold(keep)
		all.blocks = append(all.blocks, only)
	}
}

// Remove takes components from the sources that match, and drops those that are left with none.
func (all *aptSources) Remove(matches func(aptSource) bool, components []string) {
	for _, b := range all.blocks {
		if !slices.ContainsFunc(b.sources, matches) {
			continue
		}
		var kept []aptSource
		for _, s := range b.sources {
			if matches(s) {
				if s.Components = without(s.Components, components); len(s.Components) == 0 || len(components) == 0 {
					continue
				}
			}
			kept = append(kept, s)
		}
		b.hold(kept...)
	}
}

func (all *aptSources) text(path string) string {
	text, separator := "", "\n"
	if isDeb822(path) {
		separator = "\n\n"
	}
	for _, b := range all.blocks {
		if b.file != path || b.text == "" {
			continue
		}
		for text != "" && !strings.HasSuffix(text, separator) && !strings.HasPrefix(all.before[path], text+b.text) {
			text += "\n"
		}
		text += b.text
	}
	if text != all.before[path] && isDeb822(path) && text != "" {
		text = strings.TrimRight(text, "\n") + "\n"
	}
	return text
}

// Edits returns the files that have changed.
func (all *aptSources) Edits() []fileEdit {
	var edits []fileEdit
	for _, path := range slices.Sorted(maps.Keys(all.before)) {
		if after := all.text(path); after != all.before[path] {
			edits = append(edits, fileEdit{path, all.before[path], after})
		}
	}
	return edits
}
