package ini

import (
	"context"
	"errors"
	"io/fs"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/ini"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("ini.get_ini", module.ReadsHost, fileArgs{dialect: defaultDialect}, getINI)
	module.Register("ini.get_section", module.ReadsHost, sectionArgs{dialect: defaultDialect}, getSection)
	module.Register("ini.get_option", module.ReadsHost, optionArgs{dialect: defaultDialect}, getOption)
	module.Register("ini.set_option", module.ChangesHost, setArgs{dialect: defaultDialect}, setOption)
	module.Register("ini.remove_section", module.ChangesHost, sectionArgs{dialect: defaultDialect}, removeSection)
	module.Register("ini.remove_option", module.ChangesHost, optionArgs{dialect: defaultDialect}, removeOption)
}

// dialect is the arguments that say how an INI file is written.
type dialect struct {
	Separator string `arg:"separator"`         // What stands between a key and its value.
	NoSpaces  bool   `arg:"no_spaces,keyword"` // Write no spaces around the separator.
	textedit.Encoding
}

// defaultDialect holds the defaults.
var defaultDialect = dialect{Separator: "="}

// Read parses a file, and returns its text too. A missing file is an empty one.
func (d dialect) Read(path string) (*ini.File, string, error) {
	text, err := hostfs.ReadEditable(hostfs.Expand(path), d.Encoding)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	return ini.Parse(text, d.Separator), text, nil
}

// Write saves a file.
func (d dialect) Write(ctx context.Context, path, before string, file *ini.File) error {
	return hostfs.Saving{Encoding: d.Encoding}.Save(ctx, hostfs.Expand(path), before, file.Text(d.NoSpaces))
}

// edit saves the file if change returns anything but null.
func (d dialect) edit(ctx context.Context, path string, change func(*ini.File) data.Value) (data.Value, error) {
	_, unlock := hostfs.Lock(ctx, path)
	defer unlock()
	file, before, err := d.Read(path)
	if err != nil {
		return nil, err
	}
	if result := change(file); result != nil {
		return result, d.Write(ctx, path, before, file)
	}
	return nil, nil
}

// check refuses what setAll could set but no later run could find.
func (d dialect) check(sections *data.Map) error {
	var errs []error
	for key, value := range sections.All() {
		if options, isSection := value.(*data.Map); isSection {
			errs = append(errs, ini.Check(d.Separator, data.Str(key), options))
		} else {
			errs = append(errs, ini.Check(d.Separator, "", data.NewMap(key, value)))
		}
	}
	return errors.Join(errs...)
}

// setAll sets options at the top of a file and, where a value is a map, in the section of that name. It returns the changes.
func setAll(file *ini.File, sections *data.Map) *data.Map {
	changes := new(data.Map)
	for key, value := range sections.All() {
		name := data.Str(key)
		options, isSection := value.(*data.Map)
		switch {
		case !isSection:
			changes.Update(file.Set("", data.NewMap(key, value)))
		case file.Options(name) == nil:
			file.Set(name, options)
			changes.Set(name, ini.Change(nil, file.Options(name)))
		default:
			if changed := file.Set(name, options); changed.Len() > 0 {
				changes.Set(name, changed)
			}
		}
	}
	return changes
}

type fileArgs struct {
	FileName string `arg:"file_name,required"` // The file's path.
	dialect
}

type sectionArgs struct {
	FileName string `arg:"file_name,required"` // The file's path.
	Section  string `arg:"section,required"`   // The section's name.
	dialect
}

type optionArgs struct {
	FileName string `arg:"file_name,required"` // The file's path.
	Section  string `arg:"section"`            // The section's name, or null for the top of the file.
	Option   string `arg:"option,required"`    // The option's key.
	dialect
}

type setArgs struct {
	FileName string    `arg:"file_name,required"` // The file's path.
	Sections *data.Map `arg:"sections"`           // Maps of options by section, and options for the top of the file.
	dialect
}

// getINI returns all the options and sections of a file.
//
//manual:idle no_spaces
func getINI(_ context.Context, _ *module.Env, a fileArgs) (*data.Map, error) {
	file, _, err := a.Read(a.FileName)
	if err != nil {
		return nil, err
	}
	all := file.Options("")
	for _, name := range file.Sections() {
		all.Set(name, file.Options(name))
	}
	return all, nil
}

// getSection returns the options of a section.
//
//manual:idle no_spaces
func getSection(_ context.Context, _ *module.Env, a sectionArgs) (*data.Map, error) {
	file, _, err := a.Read(a.FileName)
	if err != nil {
		return nil, err
	}
	return file.Options(a.Section).Copy(), nil
}

// getOption returns the value of an option, or null.
//
//manual:idle no_spaces
func getOption(_ context.Context, _ *module.Env, a optionArgs) (data.Value, error) {
	file, _, err := a.Read(a.FileName)
	if err != nil {
		return nil, err
	}
	return file.Options(a.Section).Get(a.Option), nil
}

// setOption sets options, and returns what has changed.
func setOption(ctx context.Context, _ *module.Env, a setArgs) (*data.Map, error) {
	if err := a.check(a.Sections); err != nil {
		return nil, err
	}
	var changes *data.Map
	_, err := a.edit(ctx, a.FileName, func(file *ini.File) data.Value {
		if changes = setAll(file, a.Sections); changes.Len() > 0 {
			return changes
		}
		return nil
	})
	return changes, err
}

// removeSection deletes a section, and returns its options, or null.
func removeSection(ctx context.Context, _ *module.Env, a sectionArgs) (data.Value, error) {
	return a.edit(ctx, a.FileName, func(file *ini.File) data.Value {
		if old := file.RemoveSection(a.Section); old != nil {
			return old
		}
		return nil
	})
}

// removeOption deletes an option, and returns its value, or null.
func removeOption(ctx context.Context, _ *module.Env, a optionArgs) (data.Value, error) {
	return a.edit(ctx, a.FileName, func(file *ini.File) data.Value { return file.Remove(a.Section, a.Option) })
}
