package x509

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/builtin/file"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// File is the arguments that go to file.managed.
type File struct {
	Name string `arg:"name,required"` // The file's path.
	file.Ownership
	Mode           arg.Mode        `arg:"mode"`            // The permissions; 0400 for a private key unless given.
	Attrs          arg.Opt[string] `arg:"attrs"`           // The attribute letters, as chattr takes them.
	MakeDirs       bool            `arg:"makedirs"`        // Create missing parent directories.
	DirMode        arg.Mode        `arg:"dir_mode"`        // The mode of those directories; from mode unless given.
	Backup         string          `arg:"backup"`          // With minion, keep a dated copy of the old file under file_backup in the cache.
	Create         bool            `arg:"create"`          // Create the file if it is missing.
	FollowSymlinks bool            `arg:"follow_symlinks"` // Manage the file that a symbolic link names, instead of replacing the link.
	file.Checking

	_ struct{} `unsupported:"selinux managed_private_key" inert:"encoding_errors show_changes verbose"`
}

// notPassedOn is the other arguments of file.managed, which Salt takes for a certificate or a request and then drops.
type notPassedOn struct {
	Replace arg.Opt[bool] `arg:"replace"`
	_       struct{}      `inert:"source source_hash source_hash_name keep_source skip_verify template context defaults contents contents_pillar contents_grains contents_newline contents_delimiter allow_empty show_diff"`
}

// Warnings implements [state.Warner].
func (n notPassedOn) Warnings() []string {
	if n.Replace.Or(true) {
		return nil
	}
	return []string{"as in Salt, replace: False has no effect here, and a file that differs or is due is written again: creates would keep it"}
}

var defaultFile = File{Create: true, FollowSymlinks: true}

func (f File) checkFile() error {
	_, err := hostfs.Absolute(f.Name)
	return err
}

// Edits implements [state.Editor].
func (f File) Edits(*module.Env) []string { return []string{f.Name} }

// read returns the file's content, and whether there is one.
func (f File) read() (content []byte, exists bool, err error) {
	path := hostfs.Expand(f.Name)
	if !hostfs.IsFile(path) {
		return nil, false, nil
	}
	content, err = os.ReadFile(path)
	return content, true, err
}

// managed returns the file.managed that writes this content, or with nil keeps what is there. It shows no diff.
func (f File) managed(content []byte) file.Managed {
	m := file.Managed{
		Name: f.Name, Ownership: f.Ownership, Mode: file.ModeOrKeep{Mode: f.Mode}, Attrs: f.Attrs, MakeDirs: f.MakeDirs, DirMode: f.DirMode,
		Replace: true, ContentsNewline: true, Checking: f.Checking,
		Writing: file.Writing{Create: f.Create, Backup: f.Backup, FollowSymlinks: f.FollowSymlinks},
	}
	if content != nil && encodingOf(content) == DER {
		m.Contents = data.Bytes(content)
	} else if content != nil {
		m.Contents = string(content)
	}
	return m
}

// rewrite is what a state would write to its file, and why.
type rewrite struct {
	what    string
	changes *data.Map
	produce func() ([]byte, error)
	always  bool // the arguments ask for a new one on every run
}

// plan writes the file if there are changes, and otherwise sees only to the owner and mode.
func (f File) plan(ctx context.Context, env *module.Env, r rewrite) (*state.Plan, error) {
	path := hostfs.Expand(f.Name)
	if info, _ := hostfs.Stat(path, false); hostfs.IsLink(info) && !f.FollowSymlinks {
		r.changes.Set("replaced", f.Name)
	}
	if env.Test {
		rewrites(env).Store(path, r.changes)
	}
	// file.managed is asked now, so that it refuses a bad owner or path before a key is made.
	kept, err := f.managed(nil).Plan(ctx, env)
	if err != nil || r.changes.Len() == 0 || !f.Create && !hostfs.IsFile(path) {
		return kept, err
	}
	p := new(state.Plan)
	step := p.Add("write the "+r.what+" "+f.Name, func(ctx context.Context) error {
		content, err := r.produce()
		if err != nil {
			return err
		}
		result := state.CarryOut(ctx, env, f.managed(content))
		if result.Outcome != state.Failed {
			return nil
		}
		if now, _, _ := f.read(); bytes.Equal(now, content) {
			p.Changes.Update(r.changes)
		}
		return errors.New(result.Comment)
	}).ReportsAll(r.changes)
	if r.always {
		step.Always()
	}
	return p, nil
}

// absence returns the changes for a file that is missing, or holds something else.
func (f File) absence(exists bool) *data.Map {
	if exists {
		return data.NewMap("replaced", f.Name)
	}
	return data.NewMap("created", f.Name)
}

type rewritesKey struct{}

// rewrites is the changes that these states have predicted, by path. Parallel states share it.
func rewrites(env *module.Env) *sync.Map {
	byPath, _ := memo.Get(env.Memo, rewritesKey{}, func() (*sync.Map, error) { return new(sync.Map), nil })
	return byPath
}

// awaited reports whether an earlier state of this dry run would change one of these inputs, other than in harmless ways.
func awaited(ctx context.Context, env *module.Env, inputs []material, harmless ...string) bool {
	return env.Test && slices.ContainsFunc(state.RunningIn(ctx).Pending, func(earlier state.Chunk) bool {
		path := earlier.Low.Text("name")
		if !slices.Contains(inputs, material(path)) {
			return false
		}
		changes, ours := rewrites(env).Load(path)
		return !ours || slices.ContainsFunc(changes.(*data.Map).Keys(), func(key data.Value) bool { return !slices.Contains(harmless, data.Str(key)) })
	})
}

// unreadable is the answer when an input cannot be used as it is now.
func unreadable(ctx context.Context, env *module.Env, inputs []material, err error) (*state.Plan, error) {
	missing, ok := errors.AsType[*fs.PathError](err)
	return state.PendingIf(env.Test && ok && state.MayAppear(ctx, missing.Path) || awaited(ctx, env, inputs), err)
}

var errAwaited = errors.New("a key or certificate that it is made from is about to change")
