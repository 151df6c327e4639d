package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	comment := textedit.Comment{Char: "#"}
	state.Register("file.replace", Replace{Replace: textedit.Replace{Flags: textedit.Multiline}, Backup: ".bak", ShowChanges: true}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.line", Line{Line: textedit.Line{Indent: true}, ShowChanges: true}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.comment", Comment{Comment: comment, Backup: ".bak"}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.uncomment", Uncomment{Comment: comment, Backup: ".bak"}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.keyvalue", KeyValue{KeyValue: textedit.KeyValue{Separator: "=", Count: 1}, ShowChanges: true}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// whenMissing is what an edit does without its file.
type whenMissing int

const (
	fail whenMissing = iota
	ignore
	create
)

// edit is a change to the text of a file.
type edit struct {
	name      string
	missing   whenMissing
	makeDirs  bool
	saving    hostfs.Saving
	hideDiff  bool
	mayRepeat bool // the user's own pattern may match what the edit leaves
	apply     func(text string) (string, error)
}

func (e edit) plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(e.name)
	if err != nil {
		return nil, err
	}
	before, err := hostfs.ReadEditable(path, e.saving.Encoding)
	isNew := errors.Is(err, fs.ErrNotExist)
	switch {
	case isNew && e.missing == ignore:
		return state.Unchanged("%s does not exist, which is allowed", path), nil
	case isNew && e.missing == fail:
		return missing(ctx, env, path)
	case !isNew && err != nil:
		return nil, err
	}
	after, err := e.apply(before)
	if err == nil && env.Test && after != before { // a real run finds this out as it saves
		_, err = e.saving.Encoding.ToBytes(after)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := new(state.Plan)
	p.FinishWrite(path)
	if after == before && !isNew {
		return p, nil
	}
	if err := needParent(env, path, e.makeDirs); err != nil {
		return nil, err
	}
	step := p.Add("edit "+path, withParent(path, hostfs.Perms{}, func(ctx context.Context) error {
		return e.saving.Save(ctx, path, before, after)
	}))
	if e.mayRepeat {
		step.MayRepeat()
	}
	switch {
	case after == before:
		step.Reports("new", path)
	case e.hideDiff:
		step.Rewrites(before, after).Reports("diff", true)
	default:
		step.Rewrites(before, after).Reports("diff", textdiff.Unified(before, after))
	}
	return p, nil
}

func ignoreIf(ignored bool) whenMissing {
	if ignored {
		return ignore
	}
	return fail
}

// Replace substitutes the matches of a regular expression in a file.
//
//manual:idle bufsize
type Replace struct {
	Name string `arg:"name,required"` // The file's path.
	textedit.Replace
	Backup          hostfs.Suffix `arg:"backup"`            // The suffix of a copy of the old file, or false for none.
	ShowChanges     bool          `arg:"show_changes"`      // Report the diff.
	IgnoreIfMissing bool          `arg:"ignore_if_missing"` // Succeed if there is no file.
	textedit.Encoding
}

// Precheck implements [state.Prechecker].
func (s Replace) Precheck() error {
	return errors.Join(hostfs.CheckAbsolute(s.Name), s.Check(s.Given()))
}

// Edits implements [state.Editor].
func (s Replace) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Replace) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return edit{
		name: s.Name, missing: ignoreIf(s.IgnoreIfMissing), hideDiff: !s.ShowChanges, mayRepeat: true,
		saving: hostfs.Saving{Encoding: s.Encoding, Backup: hostfs.Backup{Suffix: s.Backup, Mine: true}},
		apply:  func(text string) (string, error) { return s.Apply(text, s.Given()) },
	}.plan(ctx, env)
}

// Line inserts, replaces or deletes one line of a file.
type Line struct {
	Name string `arg:"name,required"` // The file's path.
	textedit.Line
	ShowChanges bool `arg:"show_changes"` // Report the diff.
	Backup      bool `arg:"backup"`       // Keep a dated copy of the old file beside it.
	Create      bool `arg:"create"`       // Create the file if it is missing.
	Ownership
	FileMode arg.Mode `arg:"file_mode"` // The file's permissions.

	_ struct{} `inert:"quiet"`
}

// Precheck implements [state.Prechecker].
func (s Line) Precheck() error { return errors.Join(hostfs.CheckAbsolute(s.Name), s.Check()) }

// Edits implements [state.Editor].
func (s Line) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Line) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e := edit{name: s.Name, saving: hostfs.Saving{Replace: true}, hideDiff: !s.ShowChanges, mayRepeat: s.MayRepeat(), apply: s.ApplyToAll}
	if s.Create {
		e.missing = create
	}
	if s.Backup {
		e.saving.Backup = hostfs.Backup{Suffix: hostfs.DatedSuffix(), Mine: true}
	}
	perms, err := s.resolve(env)
	if err != nil {
		return nil, err
	}
	edited, err := e.plan(ctx, env)
	if perms.Mode = s.FileMode; err != nil || perms == (hostfs.Perms{}) {
		return edited, err
	}
	// The owner and mode come first, so that a new file's line is never open to others.
	f := wholeFile{Writing: defaultWriting, path: hostfs.Expand(s.Name), perms: perms}
	if err := f.look(); err != nil {
		return nil, err
	}
	p, err := f.plan(ctx, env)
	if err == nil {
		p.Include(edited)
	}
	return p, err
}

// Comment comments out the lines of a file that match a regular expression.
type Comment struct {
	Name string `arg:"name,required"` // The file's path.
	textedit.Comment
	Backup        hostfs.Suffix `arg:"backup"`         // The suffix of a copy of the old file, or false for none.
	IgnoreMissing bool          `arg:"ignore_missing"` // Succeed if no line matches, commented or not.
	textedit.Encoding
}

// Precheck implements [state.Prechecker].
func (s Comment) Precheck() error { return errors.Join(hostfs.CheckAbsolute(s.Name), s.Check()) }

// Edits implements [state.Editor].
func (s Comment) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Comment) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	saving := hostfs.Saving{Encoding: s.Encoding, Backup: hostfs.Backup{Suffix: s.Backup}, Replace: true}
	p, err := edit{name: s.Name, saving: saving, mayRepeat: true, apply: s.Add}.plan(ctx, env)
	if s.IgnoreMissing && errors.Is(err, textedit.ErrNoMatch) {
		return state.Unchanged("No line matches, and that is not an error here"), nil
	}
	return p, err
}

// Uncomment removes the comment mark from the lines of a file that match a regular expression.
type Uncomment struct {
	Name string `arg:"name,required"` // The file's path.
	textedit.Comment
	Backup hostfs.Suffix `arg:"backup"` // The suffix of a copy of the old file, or false for none.
}

// Precheck implements [state.Prechecker].
func (s Uncomment) Precheck() error { return errors.Join(hostfs.CheckAbsolute(s.Name), s.Check()) }

// Edits implements [state.Editor].
func (s Uncomment) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Uncomment) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	saving := hostfs.Saving{Backup: hostfs.Backup{Suffix: s.Backup}, Replace: true}
	return edit{name: s.Name, saving: saving, mayRepeat: true, apply: s.Remove}.plan(ctx, env)
}

// KeyValue sets values in a file of KEY=VALUE lines.
type KeyValue struct {
	Name string `arg:"name,required"` // The file's path.
	textedit.KeyValue
	ShowChanges     bool `arg:"show_changes"`      // Report the diff.
	IgnoreIfMissing bool `arg:"ignore_if_missing"` // Succeed if there is no file.
	CreateIfMissing bool `arg:"create_if_missing"` // Create the file, with all the keys, if it is missing.

	_ struct{} `unsupported:"search_only"`
}

// Precheck implements [state.Prechecker].
func (s KeyValue) Precheck() error { return errors.Join(hostfs.CheckAbsolute(s.Name), s.Check()) }

// Edits implements [state.Editor].
func (s KeyValue) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s KeyValue) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e := edit{name: s.Name, missing: ignoreIf(s.IgnoreIfMissing), hideDiff: !s.ShowChanges}
	if s.CreateIfMissing && !hostfs.IsFile(hostfs.Expand(s.Name)) {
		e.missing, s.AppendIfNotFound = create, true
	}
	e.apply = s.Apply
	return e.plan(ctx, env)
}
