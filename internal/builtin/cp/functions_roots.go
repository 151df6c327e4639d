package cp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("cp.envs", module.Pure, struct{}{}, envs)
	module.Register("cp.list_states", module.Pure, EnvArgs{}, listStates)
	module.Register("cp.list_master", module.Pure, ListArgs{}, ListFiles)
	module.Register("cp.list_master_dirs", module.Pure, ListArgs{}, ListFolders)
	module.Register("cp.list_master_symlinks", module.Pure, ListArgs{}, listLinks)
	module.Register("cp.get_file_str", module.Pure, FileArgs{}, Read)
	module.Register("cp.hash_file", module.Pure, FileArgs{}, Hash)
	module.Register("cp.stat_file", module.Pure, statArgs{Octal: true}, stat)
}

// envs returns the names of the environments.
func envs(_ context.Context, env *module.Env, _ struct{}) ([]string, error) {
	return env.Files.Envs(), nil
}

// EnvArgs names an environment.
type EnvArgs struct {
	Saltenv string `arg:"saltenv"` // The environment; by default the one that the run is pinned to, or base.
}

func (a EnvArgs) in(env *module.Env) string {
	return cmp.Or(a.Saltenv, env.Opts.Text("saltenv"), "base")
}

// listStates returns the names of all SLS.
func listStates(ctx context.Context, env *module.Env, a EnvArgs) ([]string, error) {
	return fileserver.ListSLS(ctx, env.Files, a.in(env))
}

// ListArgs are the arguments of the functions that list the roots.
type ListArgs struct {
	EnvArgs
	Prefix string `arg:"prefix"` // List only the paths that start with this.
}

func (a ListArgs) each(ctx context.Context, env *module.Env, visit func(fileserver.Entry)) error {
	prefix := strings.Trim(a.Prefix, "/")
	entries, err := env.Files.List(ctx, fileserver.Ref{Saltenv: a.in(env), Path: prefix[:max(0, strings.LastIndexByte(prefix, '/'))]})
	for _, entry := range entries {
		if strings.HasPrefix(entry.Path, prefix) {
			visit(entry)
		}
	}
	return err
}

func (a ListArgs) paths(ctx context.Context, env *module.Env, folders bool) (paths []string, err error) {
	err = a.each(ctx, env, func(entry fileserver.Entry) {
		if entry.Dir == folders {
			paths = append(paths, entry.Path)
		}
	})
	return paths, err
}

// ListFiles returns the paths of all files.
func ListFiles(ctx context.Context, env *module.Env, a ListArgs) ([]string, error) {
	return a.paths(ctx, env, false)
}

// ListFolders returns the paths of all folders.
func ListFolders(ctx context.Context, env *module.Env, a ListArgs) ([]string, error) {
	return a.paths(ctx, env, true)
}

// listLinks returns each symbolic link and what it says.
func listLinks(ctx context.Context, env *module.Env, a ListArgs) (*data.Map, error) {
	links := new(data.Map)
	return links, a.each(ctx, env, func(entry fileserver.Entry) {
		if entry.Link != "" {
			links.Set(entry.Path, entry.Link)
		}
	})
}

// FileArgs names a file.
type FileArgs struct {
	Path string `arg:"path,required"` // A salt:// URL, or a path on the host.
	EnvArgs
}

func (a FileArgs) ref(env *module.Env) (fileserver.Ref, bool) {
	return fileserver.ParseURL(a.Path, a.in(env))
}

// unless returns value, or fallback if the file is not there, which counts as a failure.
func unless(ctx context.Context, value data.Value, err error, fallback data.Value) (data.Value, error) {
	if errors.Is(err, fs.ErrNotExist) {
		module.MarkFailed(ctx)
		return fallback, nil
	}
	return value, err
}

// Read returns the text of a file or URL, or false if there is none.
func Read(ctx context.Context, env *module.Env, a FileArgs) (data.Value, error) {
	var text string
	var err error
	if ref, ok := a.ref(env); ok {
		text, err = env.Files.Read(ctx, ref)
	} else if env.Host != nil {
		return env.Host(ctx, "cp.get_file_str", arg.Of(a.Path))
	} else {
		text, err = download(ctx, env, a.Path)
	}
	return unless(ctx, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err, false)
}

func download(ctx context.Context, env *module.Env, url string) (string, error) {
	file, err := fetch.Get(ctx, env, url)
	if err != nil {
		return "", err
	}
	return file.Text(ctx)
}

// Hash returns a file's digest as hsum and its kind as hash_type, or something empty if there is no such file.
func Hash(ctx context.Context, env *module.Env, a FileArgs) (data.Value, error) {
	hashType := cmp.Or(env.Opts.Text("hash_type"), "sha256")
	ref, ok := a.ref(env)
	switch {
	case !ok && env.Host != nil:
		return env.Host(ctx, "cp.hash_file", arg.Of(a.Path))
	case !ok:
		sum, err := fetch.SumOfFile(hashType, a.Path)
		return unless(ctx, sum, err, new(data.Map))
	case hashType == "sha256":
		info, err := env.Files.Stat(ctx, ref)
		return unless(ctx, fetch.Sum{Type: hashType, Hex: info.SHA256}, err, "")
	}
	file, err := env.Files.Open(ctx, ref)
	if err != nil {
		return unless(ctx, nil, err, "")
	}
	defer file.Close()
	return fetch.SumOf(hashType, file)
}

// statArgs are the arguments of cp.stat_file.
type statArgs struct {
	FileArgs
	Octal bool `arg:"octal"` // Return text such as 0644, not the number from stat.
}

// stat returns a file's mode, or null if there is no such file.
func stat(ctx context.Context, env *module.Env, a statArgs) (data.Value, error) {
	var mode fs.FileMode
	if ref, ok := a.ref(env); ok {
		info, err := env.Files.Stat(ctx, ref)
		if mode = info.Mode; err != nil {
			return unless(ctx, nil, err, nil)
		}
	} else if env.Host != nil {
		return env.Host(ctx, "cp.stat_file", arg.Of(a.Path, nil, a.Octal))
	} else {
		info, err := os.Stat(a.Path)
		if err != nil || !info.Mode().IsRegular() {
			return unless(ctx, nil, cmp.Or(err, fs.ErrNotExist), nil)
		}
		mode = info.Mode()
	}
	bits := hostfs.ModeOf(mode)
	if a.Octal {
		return bits.String(), nil
	}
	const regularFile = 0o100000
	return int64(regularFile | bits.Bits), nil
}
