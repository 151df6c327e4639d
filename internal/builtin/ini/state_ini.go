package ini

import (
	"context"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/ini"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	file := File{dialect: defaultDialect}
	state.Register("ini.options_present", OptionsPresent{File: file}, state.Undoable)
	state.Register("ini.options_absent", OptionsAbsent{File: file}, state.Undoable)
	state.Register("ini.sections_present", SectionsPresent{File: file}, state.Undoable)
	state.Register("ini.sections_absent", SectionsAbsent{File: file}, state.Undoable)
}

// File is the arguments that all ini states share.
type File struct {
	Name string `arg:"name,required"` // The file's path.
	dialect
}

// Edits implements [state.Editor].
func (f File) Edits(*module.Env) []string { return []string{f.Name} }

// plan rewrites the file if edit records any change.
func (f File) plan(edit func(file *ini.File, changes *data.Map)) (*state.Plan, error) {
	file, before, err := f.Read(f.Name)
	if err != nil {
		return nil, err
	}
	p, changes := new(state.Plan), new(data.Map)
	p.FinishWrite(hostfs.Expand(f.Name))
	if edit(file, changes); changes.Len() == 0 {
		return p, nil
	}
	p.Add("edit "+f.Name, func(ctx context.Context) error { return f.Write(ctx, f.Name, before, file) }).
		ReportsAll(changes).Predicts("diff", textdiff.Unified(before, file.Text(f.NoSpaces)))
	return p, nil
}

// OptionsPresent sets options in an INI file, which it creates if it is missing.
type OptionsPresent struct {
	File
	Sections *data.Map `arg:"sections"` // Maps of options by section, and options for the top of the file.
	Strict   bool      `arg:"strict"`   // Delete all other options and sections.
}

// Precheck implements [state.Prechecker].
func (s OptionsPresent) Precheck() error { return s.check(s.Sections) }

// Plan implements [state.State].
func (s OptionsPresent) Plan(context.Context, *module.Env) (*state.Plan, error) {
	return s.plan(func(file *ini.File, changes *data.Map) {
		top, sections := new(data.Map), new(data.Map)
		for key, value := range s.Sections.All() {
			if options, ok := value.(*data.Map); ok {
				sections.Set(data.Str(key), options)
			} else {
				top.Set(key, value)
			}
		}
		strict := s.Strict && s.Sections.Len() > 0
		changes.Update(setOptions(file, "", top, strict))
		for _, name := range file.Sections() {
			if strict && !sections.Has(name) {
				changes.Set(name, ini.Change(file.RemoveSection(name), nil))
			}
		}
		for key := range sections.All() {
			name := data.Str(key)
			if file.Options(name) == nil {
				changes.Update(setAll(file, data.NewMap(name, sections.Map(name))))
			} else if changed := setOptions(file, name, sections.Map(name), strict); changed.Len() > 0 {
				changes.Set(name, changed)
			}
		}
	})
}

func setOptions(file *ini.File, section string, options *data.Map, strict bool) *data.Map {
	wanted, changes := map[string]bool{}, new(data.Map)
	for key := range options.All() {
		wanted[data.Str(key)] = true
	}
	for key := range file.Options(section).All() {
		if strict && !wanted[data.Str(key)] {
			changes.Set(key, ini.Change(file.Remove(section, data.Str(key)), nil))
		}
	}
	changes.Update(file.Set(section, options))
	return changes
}

// OptionsAbsent deletes options from an INI file.
type OptionsAbsent struct {
	File
	Sections *data.Map `arg:"sections"` // Lists of keys by section; a name that is no section is an option at the top of the file.
}

// Plan implements [state.State].
func (s OptionsAbsent) Plan(context.Context, *module.Env) (*state.Plan, error) {
	return s.plan(func(file *ini.File, changes *data.Map) {
		for key, keys := range s.Sections.All() {
			name := data.Str(key)
			if key == nil {
				name = ""
			}
			if file.Options(name) == nil {
				if old := file.Remove("", name); old != nil {
					changes.Set(name, old)
				}
				continue
			}
			if options, ok := keys.(*data.Map); ok {
				keys = data.NewList(options.Keys()...)
			}
			removed := new(data.Map)
			for _, option := range textedit.Chunks(keys) {
				if old := file.Remove(name, option); old != nil {
					removed.Set(option, old)
					changes.Set(name, removed)
				}
			}
		}
	})
}

// Names is a list of section names, or a map whose keys they are.
type Names []string

// Decode implements arg.Decoder.
func (n *Names) Decode(v data.Value) error {
	if sections, ok := v.(*data.Map); ok {
		v = data.NewList(sections.Keys()...)
	}
	if v != nil {
		*n = textedit.Chunks(v)
	}
	return nil
}

// SectionsPresent adds empty sections to an INI file, unless they are there.
type SectionsPresent struct {
	File
	Sections Names `arg:"sections"` // The names of the sections.
}

// Precheck implements [state.Prechecker].
func (s SectionsPresent) Precheck() error {
	return ini.Check(s.Separator, strings.Join(s.Sections, ""), nil)
}

// Plan implements [state.State].
func (s SectionsPresent) Plan(context.Context, *module.Env) (*state.Plan, error) {
	return s.plan(func(file *ini.File, changes *data.Map) {
		for _, name := range s.Sections {
			changes.Update(setAll(file, data.NewMap(name, new(data.Map))))
		}
	})
}

// SectionsAbsent deletes sections from an INI file.
type SectionsAbsent struct {
	File
	Sections Names `arg:"sections"` // The names of the sections.
}

// Plan implements [state.State].
func (s SectionsAbsent) Plan(context.Context, *module.Env) (*state.Plan, error) {
	return s.plan(func(file *ini.File, changes *data.Map) {
		for _, name := range s.Sections {
			if old := file.RemoveSection(name); old != nil {
				changes.Set(name, old)
			}
		}
	})
}
