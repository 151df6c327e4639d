package archive

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/machine/unpack"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("archive.zip", module.ChangesHost, zipArgs{}, makeZip)
	module.Register("archive.unzip", module.ChangesHost, extractZipArgs{ExtractPerms: true}, extractZip)
}

// makeZip packs files into a new zip archive, and returns their names in it. A link to a file is packed as that file.
func makeZip(ctx context.Context, env *module.Env, a zipArgs) ([]string, error) {
	if err := a.resolve(ctx, env); err != nil {
		return nil, err
	}
	if a.Dir != "" && !filepath.IsAbs(a.Dir) {
		return nil, errors.New(`"cwd" must be an absolute path`)
	}
	path, err := filepath.Abs(a.File)
	if err != nil {
		return nil, err
	}
	members, err := a.members(path)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, m := range members {
		names = append(names, m.name)
	}
	if a.User != "" {
		return names, a.zipAsUser(ctx, path, members)
	}
	content, pipe := io.Pipe()
	defer content.Close()
	go func() { pipe.CloseWithError(writeZip(ctx, pipe, members)) }()
	return names, hostfs.Write(ctx, path, content, atomicfile.Options{})
}

// packed is a file on its way into an archive.
type packed struct {
	path, name string
	info       fs.FileInfo
}

func (a zipArgs) members(archive string) (members []packed, err error) {
	add := func(path string, info fs.FileInfo) error {
		name := path[1:]
		if a.Dir != "" && hostfs.Within(path, filepath.Clean(a.Dir)) {
			name, _ = filepath.Rel(a.Dir, path) // both are absolute
		}
		switch {
		case path == archive:
		case info.IsDir():
			members = append(members, packed{path, name + "/", info})
		case info.Mode().IsRegular():
			members = append(members, packed{path, name, info})
		default:
			return fmt.Errorf("%s is neither a file nor a directory", path)
		}
		return nil
	}
	for _, source := range a.Sources {
		if !filepath.IsAbs(source) && a.Dir == "" {
			return nil, fmt.Errorf(`the relative path %s needs "cwd"`, source)
		} else if !filepath.IsAbs(source) {
			source = filepath.Join(a.Dir, source)
		}
		info, err := os.Stat(source)
		if err == nil {
			err = add(filepath.Clean(source), info)
		}
		if err == nil && info.IsDir() {
			err = hostfs.Walk(source, func(name string, _ fs.FileInfo) error {
				info, err := os.Stat(filepath.Join(source, name))
				if err != nil {
					return err
				}
				return add(filepath.Join(source, name), info)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return members, nil
}

func writeZip(ctx context.Context, out io.Writer, members []packed) error {
	writer := zip.NewWriter(out)
	for _, m := range members {
		if err := errors.Join(ctx.Err(), m.writeTo(writer)); err != nil {
			return err
		}
	}
	return writer.Close()
}

func (m packed) writeTo(writer *zip.Writer) error {
	header, err := zip.FileInfoHeader(m.info)
	if err != nil {
		return err
	}
	header.Name, header.Method = m.name, zip.Deflate
	out, err := writer.CreateHeader(header)
	if err != nil || m.info.IsDir() {
		return err
	}
	file, err := os.Open(m.path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}

// zipAsUser has the program do the work, since one process cannot be two users.
func (a zipArgs) zipAsUser(ctx context.Context, path string, members []packed) error {
	argv := []string{"zip", "-q", "-FS", "-MM", "-nw", path, "-@"}
	if filepath.Ext(path) == "" {
		argv = slices.Insert(argv, 1, "-A") // or it would add .zip to the name
	}
	var list strings.Builder
	for _, m := range members {
		if strings.Contains(m.path, "\n") {
			return fmt.Errorf("the zip program cannot be given the name %q", m.path)
		} else if m.path[1:] == strings.TrimSuffix(m.name, "/") {
			m.name = m.path
		}
		list.WriteString(m.name + "\n")
	}
	_, err := shell.Command{Argv: argv, Dir: a.Dir, User: a.User, Stdin: strings.NewReader(list.String())}.Output(ctx)
	return err
}

type extractZipArgs struct {
	unzipArgs
	ExtractPerms bool `arg:"extract_perms"` // Use the modes that the archive holds; true unless given.
}

// extractZip unpacks a zip archive, and returns the names of the members.
//
//manual:idle options
func extractZip(ctx context.Context, env *module.Env, a extractZipArgs) ([]string, error) {
	if err := a.Template.RenderEach(ctx, env, "a path", nil, &a.File, &a.Dest); err != nil {
		return nil, err
	}
	file, err := os.Open(a.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	listed, err := zipMembers(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.File, err)
	}
	var names []string
	for _, member := range listed {
		if !slices.Contains(a.Excludes, member.Name) {
			names = append(names, member.Name)
		}
	}
	switch {
	case a.User == "" && a.Password == "":
		err = a.extract(ctx, env, file)
	case !a.ExtractPerms:
		err = errors.New(`"extract_perms" cannot be false with "runas" or "password"`)
	default:
		_, err = a.run(ctx, "-o", "-q")
	}
	return a.trimmed(names), err
}

func (a extractZipArgs) extract(ctx context.Context, env *module.Env, file *os.File) error {
	options := unpack.Options{Omit: a.Excludes, IgnoreModes: !a.ExtractPerms}
	members, err := unpack.List(file, unpack.Zip)
	if err == nil {
		members, err = options.Layout(members)
	}
	top, absErr := filepath.Abs(a.Dest)
	if err = errors.Join(err, absErr); err != nil {
		return err
	}
	if _, err := env.CacheDir(cacheDir); err != nil {
		return err
	}
	if err := hostfs.MakeDirs(ctx, top, hostfs.Perms{}); err != nil {
		return err
	}
	target, err := unpack.Survey(top, members, &links{env: env})
	if err != nil {
		return err
	}
	defer target.Close()
	if len(target.Blocked) > 0 {
		return fmt.Errorf("these paths in %s are no directories, or are links that an archive or another user has made: %s", top, strings.Join(target.Blocked, ", "))
	}
	_, err = unpack.Extract(ctx, file, unpack.Zip, target, options)
	return err
}

// zipMembers reads only the archive's directory, which no password hides.
func zipMembers(file *os.File) ([]*zip.File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	reader, err := zip.NewReader(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("it is not a sound zip archive: %w", err)
	}
	return reader.File, nil
}
