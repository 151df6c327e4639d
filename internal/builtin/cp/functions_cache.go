package cp

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/file"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("cp.cache_file", module.ChangesHost, cacheFileArgs{}, cacheFile)
	module.Register("cp.cache_files", module.ChangesHost, cacheFilesArgs{}, cacheFiles)
	module.Register("cp.cache_dir", module.ChangesHost, cacheDirArgs{}, cacheDir)
	module.Register("cp.cache_master", module.ChangesHost, EnvArgs{}, cacheMaster)
	module.Register("cp.cache_local_file", module.ChangesHost, localArgs{}, cacheLocalFile)
	module.Register("cp.cache_dest", module.ReadsHost, cachedArgs{}, cacheDest)
	module.Register("cp.is_cached", module.ReadsHost, cachedArgs{}, isCached)
	module.Register("cp.list_minion", module.ReadsHost, EnvArgs{}, listCached)
}

// The cache's folders for the file server's files, and for the host's own.
const servedDir, localDir = "files", "localfiles"

type cacheFileArgs struct {
	Path       string        `arg:"path,required"` // The URL.
	Saltenv    string        `arg:"saltenv"`       // The environment.
	SourceHash string        `arg:"source_hash"`   // The hash that it must have.
	VerifySSL  arg.Opt[bool] `arg:"verify_ssl"`    // Check the server's certificate; true unless given.

	_ struct{} `inert:"use_etag"`
}

// cacheFile copies a file to the host's cache, and returns its path there, or false if the file server lacks it.
func cacheFile(ctx context.Context, env *module.Env, a cacheFileArgs) (data.Value, error) {
	env = within(env, a.Saltenv)
	source, err := find(ctx, env, a.Path, a.SourceHash, a.VerifySSL)
	if err != nil {
		return orMissing(ctx, err, false)
	}
	if source.Path != "" {
		return source.Path, nil
	}
	return save(ctx, env, source, "", false)
}

type cacheFilesArgs struct {
	Paths arg.Words `arg:"paths,required"` // The URLs: a list, or one text with commas.
	EnvArgs
}

// cacheFiles copies files to the host's cache, and returns the path of each there, or false for one that the file server lacks.
func cacheFiles(ctx context.Context, env *module.Env, a cacheFilesArgs) (paths []data.Value, err error) {
	for _, url := range a.Paths {
		cached, err := cacheFile(ctx, env, cacheFileArgs{Path: url, Saltenv: a.Saltenv})
		if err != nil {
			return nil, err
		}
		paths = append(paths, cached)
	}
	return paths, nil
}

type cacheDirArgs struct {
	Path string `arg:"path,required"` // The salt:// URL.
	EnvArgs
	IncludeEmpty bool          `arg:"include_empty"` // Also make the directories that hold nothing.
	Include      file.Patterns `arg:"include_pat"`   // Only the files whose paths match: a glob, or E@ and a regular expression.
	Exclude      file.Patterns `arg:"exclude_pat"`   // Not the files whose paths match this.
}

func (a cacheDirArgs) wants(entry fileserver.Entry, all []fileserver.Entry) (bool, error) {
	if entry.Dir {
		return a.IncludeEmpty && holdsNothing(entry, all), nil
	}
	included, includeErr := a.Include.Match(entry.Path)
	excluded, excludeErr := a.Exclude.Match(entry.Path)
	err := errors.Join(includeErr, excludeErr)
	return (included || len(a.Include) == 0) && !excluded && err == nil, err
}

// cacheDir copies a directory to the host's cache, and returns the paths of its files there.
func cacheDir(ctx context.Context, env *module.Env, a cacheDirArgs) ([]string, error) {
	env = within(env, a.Saltenv)
	dir, entries, err := listDir(ctx, env, a.Path)
	if err != nil {
		return nil, err
	}
	var files, empty []string
	for _, entry := range entries {
		var cached data.Value
		wanted, err := a.wants(entry, entries)
		if wanted && entry.Dir {
			cached, err = env.CacheDir(servedDir, dir.Saltenv, entry.Path)
			empty = append(empty, data.Str(cached))
		} else if wanted {
			if cached, err = saveEntry(ctx, env, dir, entry, ""); cached != nil {
				files = append(files, data.Str(cached))
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return append(files, empty...), nil
}

// cacheMaster copies all the files of an environment to the host's cache, and returns their paths there.
func cacheMaster(ctx context.Context, env *module.Env, a EnvArgs) ([]string, error) {
	return cacheDir(ctx, env, cacheDirArgs{Path: "salt://", EnvArgs: a})
}

type localArgs struct {
	Path string `arg:"path,required"` // The path on the host.
}

// cacheLocalFile copies one of the host's files to its cache, and returns its path there, or "" if there is no such file.
func cacheLocalFile(ctx context.Context, env *module.Env, a localArgs) (data.Value, error) {
	source, err := fetch.Get(ctx, env, "file://"+a.Path)
	if err != nil {
		return orMissing(ctx, err, "")
	}
	name := path.Join(localDir, path.Clean("/"+a.Path))
	dir, err := env.CacheDir(path.Dir(name))
	if err != nil {
		return nil, err
	}
	return save(ctx, env, source, filepath.Join(dir, path.Base(name)), false)
}

type cachedArgs struct {
	Path string `arg:"path|url,required"` // The URL, or a path on the host.
	EnvArgs
}

// cacheDest returns where in the host's cache a URL would be put.
func cacheDest(_ context.Context, env *module.Env, a cachedArgs) (string, error) {
	if !strings.Contains(a.Path, "://") {
		return a.Path, nil
	}
	name, err := fetch.CacheNameOf(within(env, a.Saltenv), a.Path)
	return env.CachePath(name), err
}

// isCached returns the path of a file in the host's cache, or "" if it is not there.
func isCached(ctx context.Context, env *module.Env, a cachedArgs) (string, error) {
	below := path.Clean("/" + a.Path)
	places := []string{env.CachePath(servedDir, within(env, a.Saltenv).Saltenv, below), env.CachePath(localDir, below)}
	if strings.Contains(a.Path, "://") {
		place, err := cacheDest(ctx, env, a)
		if err != nil {
			return "", err
		}
		places = []string{place}
	}
	for _, place := range places {
		if info, err := hostfs.Stat(place, true); err != nil {
			return "", err
		} else if info != nil {
			return place, nil
		}
	}
	return "", nil
}

// listCached returns the paths of the files in the host's cache: those of an environment, and the host's own.
func listCached(_ context.Context, env *module.Env, a EnvArgs) (paths []string, err error) {
	for _, dir := range []string{env.CachePath(servedDir, within(env, a.Saltenv).Saltenv), env.CachePath(localDir)} {
		err := hostfs.Walk(dir, func(name string, info fs.FileInfo) error {
			if !info.IsDir() {
				paths = append(paths, filepath.Join(dir, name))
			}
			return nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	slices.Sort(paths)
	return paths, nil
}

// listDir returns what is below a salt:// URL. A directory that is not there holds nothing, and counts as a failure.
func listDir(ctx context.Context, env *module.Env, url string) (fileserver.Ref, []fileserver.Entry, error) {
	dir, ok := fileserver.ParseURL(url, env.Saltenv)
	if !ok {
		return dir, nil, errors.New(fetch.Redact(url) + " is not a salt:// URL")
	}
	dir.Path = strings.TrimRight(dir.Path, "/")
	entries, err := env.Files.List(ctx, dir)
	if len(entries) > 0 || err != nil {
		return dir, entries, err
	}
	above, _ := path.Split(dir.Path)
	beside, err := env.Files.List(ctx, fileserver.Ref{Saltenv: dir.Saltenv, Path: strings.TrimSuffix(above, "/")})
	if !slices.ContainsFunc(beside, func(entry fileserver.Entry) bool { return entry.Dir && entry.Path == dir.Path }) {
		module.MarkFailed(ctx)
	}
	return dir, nil, err
}

func holdsNothing(dir fileserver.Entry, entries []fileserver.Entry) bool {
	return !slices.ContainsFunc(entries, func(other fileserver.Entry) bool { return strings.HasPrefix(other.Path, dir.Path+"/") })
}

// saveEntry is save for a file of a listing. It returns nil for a link that leads nowhere.
func saveEntry(ctx context.Context, env *module.Env, dir fileserver.Ref, entry fileserver.Entry, dest string) (data.Value, error) {
	source, err := fetch.Get(ctx, env, "salt://"+entry.Path+"?saltenv="+dir.Saltenv)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return save(ctx, env, source, dest, true)
}
