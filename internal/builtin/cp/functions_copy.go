// Package cp is the cp.* functions, which read the file roots and copy from them to the host.
package cp

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("cp.get_file", module.ChangesHost, getFileArgs{}, getFile)
	module.Register("cp.get_dir", module.ChangesHost, getDirArgs{}, getDir)
	module.Register("cp.get_url", module.ChangesHost, getURLArgs{Dest: ""}, getURL)
	module.Register("cp.get_template", module.ChangesHost, getTemplateArgs{Template: "jinja"}, getTemplate)
}

func within(env *module.Env, saltenv string) *module.Env {
	return env.InSaltenv(cmp.Or(saltenv, env.Saltenv, "base"))
}

// orMissing returns what Salt does for a source that does not exist, and counts that as a failure.
func orMissing(ctx context.Context, err error, missing data.Value) (data.Value, error) {
	if _, absent := errors.AsType[*fetch.NotFoundError](err); absent {
		module.MarkFailed(ctx)
		return missing, nil
	}
	return nil, err
}

// destination says where a file goes: to the cache if dest is empty, and under its own name if dest is a directory.
func destination(ctx context.Context, env *module.Env, file *fetch.File, dest string, makeDirs bool) (string, error) {
	if dest == "" {
		name, err := file.CacheName()
		if err != nil {
			return "", err
		}
		dir, err := env.CacheDir(path.Dir(name))
		return filepath.Join(dir, path.Base(name)), err
	}
	if strings.HasSuffix(dest, "/") || hostfs.IsDir(dest) {
		dest = filepath.Join(dest, fetch.BaseName(file.URL))
	}
	if makeDirs {
		return dest, hostfs.MakeDirs(ctx, filepath.Dir(dest), hostfs.Perms{})
	}
	return dest, nil
}

// save puts a file at its destination, unless it is there already, and returns the path.
func save(ctx context.Context, env *module.Env, file *fetch.File, dest string, makeDirs bool) (data.Value, error) {
	dest, err := destination(ctx, env, file, dest, makeDirs)
	if err != nil {
		return nil, err
	}
	if file.Sum != (fetch.Sum{}) && hostfs.IsFile(dest) {
		if have, _ := fetch.SumOfFile(file.Sum.Type, dest); have == file.Sum {
			return dest, nil
		}
	}
	stream, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return dest, hostfs.Write(ctx, dest, stream, atomicfile.Options{})
}

// pathTemplate is the arguments by which the source and the destination are templates themselves.
type pathTemplate struct {
	Engine fetch.Engine `arg:"template"`     // An engine to render the two paths with.
	Extra  *data.Map    `arg:"kwargs,extra"` // Variables for them.
	_      struct{}     `unsupported:"pillar pillarenv" inert:"gzip"`
}

// Unread implements [module.Templated].
func (t pathTemplate) Unread() *data.Map {
	if t.Engine != "" {
		return nil
	}
	return t.Extra
}

// render takes the arguments of the function, to tell a slip in one of them from a variable.
func (t pathTemplate) render(ctx context.Context, env *module.Env, args any, source, dest *string) error {
	both := func(context.Context) (string, error) { return *source + "\n" + *dest, nil }
	if err := fetch.RefuseSlips(ctx, env, arg.SpecOf(reflect.TypeOf(args)), t.Extra, fileserver.Ref{}, both); err != nil {
		return err
	}
	return t.Engine.RenderEach(ctx, env, "a path", t.Extra, source, dest)
}

type getFileArgs struct {
	Path     string `arg:"path,required"` // The salt:// URL.
	Dest     string `arg:"dest,required"` // The path on the host.
	Saltenv  string `arg:"saltenv"`       // The environment.
	MakeDirs bool   `arg:"makedirs"`      // Create missing parent directories.
	pathTemplate
}

// getFile copies a file from the file server, and returns its path, or "" if there is no such file.
func getFile(ctx context.Context, env *module.Env, a getFileArgs) (data.Value, error) {
	env = within(env, a.Saltenv)
	if err := a.render(ctx, env, a, &a.Path, &a.Dest); err != nil {
		return nil, err
	}
	file, err := fetch.Get(ctx, env, a.Path)
	if err != nil {
		return orMissing(ctx, err, "")
	}
	return save(ctx, env, file, a.Dest, a.MakeDirs)
}

type getDirArgs struct {
	Path    string `arg:"path,required"` // The salt:// URL.
	Dest    string `arg:"dest,required"` // The directory on the host that it goes into.
	Saltenv string `arg:"saltenv"`       // The environment.
	pathTemplate
}

// getDir copies a directory from the file server, and returns the paths of its files and empty directories.
func getDir(ctx context.Context, env *module.Env, a getDirArgs) ([]string, error) {
	env = within(env, a.Saltenv)
	if err := a.render(ctx, env, a, &a.Path, &a.Dest); err != nil {
		return nil, err
	}
	dir, entries, err := listDir(ctx, env, a.Path)
	if err != nil {
		return nil, err
	}
	above, _ := path.Split(dir.Path)
	var copied []string
	for _, entry := range entries {
		dest, counts := filepath.Join(a.Dest, strings.TrimPrefix(entry.Path, above)), false
		if entry.Dir {
			counts, err = holdsNothing(entry, entries), hostfs.MakeDirs(ctx, dest, hostfs.Perms{})
		} else {
			var saved data.Value
			saved, err = saveEntry(ctx, env, dir, entry, dest)
			counts = saved != nil
		}
		if err != nil {
			return nil, err
		}
		if counts {
			copied = append(copied, dest)
		}
	}
	return copied, nil
}

type getURLArgs struct {
	Path       string     `arg:"path,required"` // The URL.
	Dest       data.Value `arg:"dest"`          // The path on the host: the cache unless given, or null to return the content.
	Saltenv    string     `arg:"saltenv"`       // The environment.
	MakeDirs   bool       `arg:"makedirs"`      // Create missing parent directories.
	SourceHash string     `arg:"source_hash"`   // The hash that it must have.
}

func find(ctx context.Context, env *module.Env, url, hash string, verifySSL arg.Opt[bool]) (*fetch.File, error) {
	return fetch.Find(ctx, env, fetch.List{{URL: url}}, fetch.Verify{SourceHash: hash, SkipVerify: hash == "", VerifySSL: verifySSL}, "")
}

// getURL fetches a file, and returns its path or its content, or false if the file server lacks it.
func getURL(ctx context.Context, env *module.Env, a getURLArgs) (data.Value, error) {
	env = within(env, a.Saltenv)
	file, err := find(ctx, env, a.Path, a.SourceHash, arg.Opt[bool]{})
	if err != nil {
		return orMissing(ctx, err, false)
	}
	dest, toFile := a.Dest.(string)
	switch {
	case !toFile:
		return file.Text(ctx)
	case file.Path != "":
		return file.Path, nil
	}
	return save(ctx, env, file, dest, a.MakeDirs)
}

type getTemplateArgs struct {
	Path     string          `arg:"path,required"`   // The template's URL.
	Dest     string          `arg:"dest,required"`   // The path on the host.
	Template fetch.Engine    `arg:"template"`        // The template engine.
	Saltenv  string          `arg:"saltenv"`         // The environment.
	MakeDirs bool            `arg:"makedirs"`        // Create missing parent directories.
	Context  fetch.Variables `arg:"context,keyword"` // Variables for the template.
	Extra    *data.Map       `arg:"kwargs,extra"`    // Further variables.
}

// getTemplate renders a template to a file that only its owner can read, and returns its path, or "" if there is no such template.
func getTemplate(ctx context.Context, env *module.Env, a getTemplateArgs) (data.Value, error) {
	env = within(env, a.Saltenv)
	file, err := fetch.Get(ctx, env, a.Path)
	if err != nil {
		return orMissing(ctx, err, "")
	}
	if err := fetch.RefuseSlips(ctx, env, arg.SpecOf(reflect.TypeOf(a)), a.Extra, file.Ref, file.Text); err != nil {
		return nil, err
	}
	text, err := fetch.Template{Engine: a.Template, Context: a.Context}.Render(ctx, file, a.Extra)
	if err != nil {
		return nil, err
	}
	if a.Dest == "" {
		// Apart from the template's own copy, which other functions read.
		dir, err := env.CacheDir("extrn_files", env.Saltenv, path.Dir(file.Ref.Path))
		if err != nil {
			return nil, err
		}
		a.Dest = dir
	}
	dest, err := destination(ctx, env, file, a.Dest, a.MakeDirs)
	if err != nil {
		return nil, err
	}
	return dest, hostfs.Write(ctx, dest, strings.NewReader(text), atomicfile.Private())
}
