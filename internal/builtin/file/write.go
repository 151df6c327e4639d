package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Writing is the arguments of the states that replace a whole file.
type Writing struct {
	Create         bool   `arg:"create,keyword"`          // Create the file if it is missing.
	Backup         string `arg:"backup,keyword"`          // With minion, keep a dated copy of the old file under file_backup in the cache.
	ShowChanges    bool   `arg:"show_changes,keyword"`    // Report the diff.
	ShowDiff       bool   `arg:"show_diff,keyword"`       // An older name for show_changes.
	FollowSymlinks bool   `arg:"follow_symlinks,keyword"` // Manage the file that a symbolic link names, instead of replacing the link.
}

// Checking is the arguments that have a new file checked before it is used.
type Checking struct {
	CheckCmd data.Value `arg:"check_cmd,keyword"` // A command that is given the new file's path, and must succeed before it replaces the old one.
	TmpDir   string     `arg:"tmp_dir,keyword"`   // The directory in which check_cmd sees the file; the file's own unless given.
	TmpExt   string     `arg:"tmp_ext,keyword"`   // The extension with which check_cmd sees the file.
}

var defaultWriting = Writing{Create: true, ShowChanges: true, ShowDiff: true, FollowSymlinks: true}

// wholeFile is one file as it should be.
type wholeFile struct {
	Writing
	Checking
	path     string
	perms    hostfs.Perms
	makeDirs bool
	dirMode  arg.Mode
	content  *content // nil to leave what is there, or create an empty file
	sourced  bool
	locks    string // the attributes to lift while the file is changed

	fromPillar bool // the content is a value of the pillar
	readSecret bool // its template did

	old fs.FileInfo // set by look; nil if there is no file
}

// look finds what is at the path now.
func (f *wholeFile) look() (err error) {
	if f.old, err = hostfs.Stat(f.path, false); hostfs.IsLink(f.old) && f.FollowSymlinks {
		if f.path, err = atomicfile.Resolve(f.path); err == nil {
			f.old, err = hostfs.Stat(f.path, false)
		}
	}
	if f.old != nil && f.old.IsDir() {
		return fmt.Errorf("%s is a directory", f.path)
	}
	return err
}

// skipped reports whether the file is missing and is to stay so.
func (f *wholeFile) skipped() bool {
	if f.Create {
		return false
	}
	exists, err := hostfs.FileExists(f.path)
	return !exists && err == nil // look reports the error
}

func (f *wholeFile) plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	p.FinishWrite(f.path)
	f.pin(ctx)
	same, err := f.old != nil && f.content == nil, error(nil)
	switch {
	case f.old == nil || same || hostfs.IsLink(f.old):
	case f.old.Mode().IsRegular():
		same, err = f.content.equals(ctx, f.path, f.old)
	default:
		err = fmt.Errorf("%s is not a regular file", f.path)
	}
	switch {
	case err != nil:
	case same:
		f.content.close()
		f.planPerms(p)
	case f.old == nil:
		err = f.planNew(ctx, env, p)
	default:
		err = f.planReplacement(ctx, env, p)
	}
	if err != nil || env.Test {
		f.content.close()
	}
	return p, err
}

func (f *wholeFile) planPerms(p *state.Plan) {
	if changes := f.perms.ChangesTo(f.old); changes != nil {
		p.Add("set the owner or mode of "+f.path, func(ctx context.Context) error {
			return f.unlocked(ctx, func() error { return f.perms.Apply(ctx, hostfs.Anywhere{}, f.path) })
		}).ReportsAll(changes)
	}
}

func (f *wholeFile) planNew(ctx context.Context, env *module.Env, p *state.Plan) error {
	dirMode := f.dirMode
	if !dirMode.Set {
		dirMode = hostfs.Searchable(f.perms.Mode)
	}
	if err := needParent(env, f.path, f.makeDirs); err != nil {
		return err
	}
	empty := f.content == nil
	if empty {
		f.content = new(content)
	}
	// Salt reports a new file's owner and mode as changes from those of its temporary file.
	private := hostfs.Mine().WithMode(arg.Mode{Bits: 0o600, Set: true})
	step := p.Add("create "+f.path, func(ctx context.Context) error {
		if !hostfs.IsDir(filepath.Dir(f.path)) {
			// A bad download should leave no directories either.
			if err := f.content.download(ctx); err != nil {
				return err
			}
			if err := hostfs.MakeDirs(ctx, filepath.Dir(f.path), f.perms.WithMode(dirMode)); err != nil {
				return err
			}
		}
		if err := f.write(ctx, env); err != nil || !f.sourced || f.perms.Mode.Set {
			return err
		}
		info, err := os.Stat(f.path)
		if err == nil {
			p.Changes.Update(hostfs.Perms{Mode: hostfs.ModeOf(info.Mode())}.Changes(private))
		}
		return err
	}).Predicts("newfile", f.path)
	if empty {
		step.Reports("new", "file "+f.path+" created")
	} else {
		step.Reports("diff", "New file")
	}
	step.ReportsAll(f.perms.Changes(private))
	if env.Test && !empty {
		diff, err := f.diff(ctx, env)
		step.Predicts("diff", diff)
		return err
	}
	return nil
}

func (f *wholeFile) planReplacement(ctx context.Context, env *module.Env, p *state.Plan) error {
	diff, err := f.diff(ctx, env)
	step := p.Add("write "+f.path, func(ctx context.Context) error { return f.write(ctx, env) })
	step.Reports("diff", diff).ReportsAll(f.perms.Changes(hostfs.PermsOf(f.old)))
	if !hostfs.IsLink(f.old) && atomicfile.IsKernelFile(f.path) {
		step.Always() // such a file need not read as it was written
	}
	return err
}

func (f *wholeFile) diff(ctx context.Context, env *module.Env) (string, error) {
	switch {
	case hostfs.IsLink(f.old):
		return "Replace symbolic link with regular file", nil
	case data.Truth(env.Opts.Get("obfuscate_templates")):
		return "<Obfuscated Template>", nil
	case !f.ShowChanges || !f.ShowDiff:
		return "<show_changes=False>", nil
	}
	return f.content.diff(ctx, env, f.sensitivity(), f.path, f.old)
}

func (f *wholeFile) sensitivity() state.Sensitivity {
	const othersRead = 0o004
	closed := f.old != nil && f.old.Mode()&othersRead == 0
	if f.perms.Mode.Set {
		closed = closed || f.perms.Mode.Bits&othersRead == 0
	}
	switch {
	case f.readSecret:
		return state.Secret
	case f.fromPillar && closed:
		return state.Private
	}
	return state.Ordinary
}

func (f *wholeFile) write(ctx context.Context, env *module.Env) error {
	options := f.perms.Options()
	options.NoFollow = true
	if f.TmpExt != "" {
		options.Suffix = "." + strings.TrimPrefix(f.TmpExt, ".")
	}
	options.Check = func(temporary string) error {
		if err := f.check(ctx, temporary, options.Suffix); err != nil {
			return err
		}
		return f.backUp(ctx, env)
	}
	return f.unlocked(ctx, func() error { return f.content.writeTo(ctx, f.path, options) })
}

func (c Checking) check(ctx context.Context, candidate, suffix string) error {
	if !data.Truth(c.CheckCmd) {
		return nil
	}
	if c.TmpDir != "" {
		atomicfile.Sweep(c.TmpDir)
		// Not hidden, since some checkers pass over such a file.
		elsewhere := filepath.Join(c.TmpDir, strings.TrimPrefix(atomicfile.TemporaryIn(""), ".")+suffix)
		defer os.Remove(elsewhere)
		if err := hostfs.CopyAsIs(alter.Unseen(ctx), candidate, elsewhere); err != nil {
			return err
		}
		candidate = elsewhere
	}
	for _, line := range textedit.Chunks(c.CheckCmd) {
		argv, err := shlex.Split(line + " " + shlex.Quote(candidate))
		if err != nil {
			return fmt.Errorf("check_cmd: %w", err)
		}
		result, err := shell.Command{Argv: argv, MergeStderr: true}.Run(ctx)
		if err != nil {
			return fmt.Errorf("check_cmd: %w", err)
		}
		if result.Code != 0 {
			return errors.New(strings.TrimSpace(fmt.Sprintf("check_cmd failed with status %d\n%s", result.Code, result.Stdout)))
		}
	}
	return nil
}

func (f *wholeFile) backUp(ctx context.Context, env *module.Env) error {
	mode := cmp.Or(f.Backup, env.Opts.Text("backup_mode"))
	if mode != "minion" && mode != "both" || f.old == nil || hostfs.IsLink(f.old) {
		return nil
	}
	dir, err := env.CacheDir("file_backup", filepath.Dir(f.path))
	if err != nil {
		return err
	}
	now := time.Now()
	name := fmt.Sprintf("%s_%s%06d_%d", filepath.Base(f.path), now.Format("Mon_Jan_02_15:04:05_"), now.Nanosecond()/1000, now.Year())
	return hostfs.CopyAsIs(alter.Unseen(ctx), f.path, filepath.Join(dir, name))
}
