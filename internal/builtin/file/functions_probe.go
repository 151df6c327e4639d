package file

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// These stand behind template filters for which Salt has no function of its own.
func init() {
	module.Register("file.is_empty", module.ReadsHost, pathArgs{}, isEmpty)
	module.Register("file.is_text_file", module.ReadsHost, pathArgs{}, isText)
	module.Register("file.is_bin_file", module.ReadsHost, pathArgs{}, isBinary)
	module.Register("file.list_files", module.ReadsHost, pathArgs{}, listFiles)
}

// start returns the first bytes of a regular file, and whether there is one.
func (a pathArgs) start() (string, bool, error) {
	if exists, err := hostfs.FileExists(a.Path); !exists {
		return "", false, err
	}
	file, err := os.Open(a.Path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 2048))
	return string(content), true, err
}

// isEmpty reports whether a file exists and has no content.
func isEmpty(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	info, err := os.Stat(a.Path)
	return err == nil && info.Size() == 0, unlessAbsent(err)
}

// isText reports whether a file exists and starts like text.
func isText(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	content, exists, err := a.start()
	return exists && !textdiff.IsBinary(content), err
}

// isBinary reports whether a file exists and does not start like text.
func isBinary(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	content, exists, err := a.start()
	return exists && textdiff.IsBinary(content), err
}

// listFiles returns a directory and every path below it.
func listFiles(ctx context.Context, _ *module.Env, a pathArgs) ([]string, error) {
	paths := []string{a.Path}
	if exists, err := hostfs.DirExists(a.Path); !exists {
		return paths, err
	}
	err := hostfs.Walk(a.Path, func(name string, _ fs.FileInfo) error {
		paths = append(paths, path.Join(a.Path, name))
		return ctx.Err()
	})
	return paths, err
}
