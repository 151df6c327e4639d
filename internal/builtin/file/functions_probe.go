package file

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/salt/module"
)

// These stand behind template filters for which Salt has no function of its own.
func init() {
	module.Register("file.is_empty", module.ReadsHost, pathArgs{}, isEmpty)
	module.Register("file.is_text_file", module.ReadsHost, pathArgs{}, isText)
	module.Register("file.is_bin_file", module.ReadsHost, pathArgs{}, isBinary)
	module.Register("file.list_files", module.ReadsHost, pathArgs{}, listFiles)
}

// start returns the first bytes of a regular file, and whether there is one to read.
func (a pathArgs) start() (string, bool) {
	if info, err := os.Stat(a.Path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(a.Path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 2048))
	return string(content), err == nil
}

// isEmpty reports whether a file exists and has no content.
func isEmpty(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	info, err := os.Stat(a.Path)
	return err == nil && info.Size() == 0, nil
}

// isText reports whether a file exists and starts like text.
func isText(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	content, ok := a.start()
	return ok && !textdiff.IsBinary(content), nil
}

// isBinary reports whether a file exists and does not start like text.
func isBinary(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	content, ok := a.start()
	return ok && textdiff.IsBinary(content), nil
}

// listFiles returns a folder and every path below it that can be seen.
func listFiles(ctx context.Context, _ *module.Env, a pathArgs) ([]string, error) {
	paths := []string{a.Path}
	err := fs.WalkDir(os.DirFS(a.Path), ".", func(name string, _ fs.DirEntry, unreadable error) error {
		if unreadable == nil && name != "." {
			paths = append(paths, path.Join(a.Path, name))
		}
		return ctx.Err()
	})
	return paths, err
}
