package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

// buildOptions is the argument kwargs of docker_image.present.
type buildOptions struct {
	Args    options    `arg:"buildargs"`
	Cache   data.Value `arg:"cache"`
	Cleanup data.Value `arg:"rm"`
}

func (o *buildOptions) Decode(v data.Value) error { return bindMap(o, v) }

// build sends the engine a folder, less what its .dockerignore names.
func (e *engine) build(ctx context.Context, dir, dockerfile, image string, o buildOptions) error {
	header, err := allLoginsHeader(ctx)
	if err != nil {
		return err
	}
	header.Set("Content-Type", "application/x-tar")
	dockerfile = cmp.Or(dockerfile, "Dockerfile")
	if inside, err := filepath.Rel(dir, dockerfile); err == nil && filepath.IsAbs(dockerfile) {
		dockerfile = inside
	}
	if dockerfile = path.Clean(dockerfile); !filepath.IsLocal(dockerfile) {
		return fmt.Errorf("dockerfile must be inside %s", dir)
	}
	// The whole archive is made first, since an engine would build from one that is cut short.
	archive, err := os.CreateTemp("", "xssh-build")
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := errors.Join(os.Remove(archive.Name()), packContext(archive, dir, dockerfile)); err != nil {
		return err
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	query := url.Values{
		"t": {image}, "dockerfile": {dockerfile}, "buildargs": {toJSON(data.From(o.Args))},
		"nocache": {strconv.FormatBool(o.Cache == false)}, "rm": {strconv.FormatBool(o.Cleanup != false)},
	}
	var last []string
	err = e.patient().follow(ctx, "POST /build", query, header, archive, func(got event) {
		last = append(last[max(0, len(last)-9):], got.Stream)
	})
	if output := strings.TrimSpace(strings.Join(last, "")); err != nil && output != "" {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return err
}

func packContext(to io.Writer, dir, dockerfile string) error {
	root := os.DirFS(dir)
	text, err := fs.ReadFile(root, ".dockerignore")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	ignore, err := parseIgnore(string(text))
	if err != nil {
		return err
	}
	// The engine needs these two, and drops them itself if they are named.
	ignore = append(ignore, pattern{strings.Split(dockerfile, "/"), true}, pattern{[]string{".dockerignore"}, true})
	archive := tar.NewWriter(to)
	err = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "." || entry.Type()&fs.ModeSocket != 0:
			return nil
		case !ignore.excludes(name):
			return packFile(archive, root, name, entry)
		case entry.IsDir() && !ignore.mayKeepBelow(name):
			return fs.SkipDir
		}
		return nil
	})
	return errors.Join(err, archive.Close())
}

func packFile(archive *tar.Writer, root fs.FS, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	target, _ := fs.ReadLink(root, name)
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	header.Name, header.Uid, header.Gid, header.Uname, header.Gname = name, 0, 0, "", ""
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(archive, file)
	return err
}
