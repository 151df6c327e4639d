package archive

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

// The functions that run the host's own programs.
func init() {
	module.Register("archive.tar", module.ChangesHost, tarArgs{}, runTar)
	module.Register("archive.gzip", module.ChangesHost, gzipArgs{}, runGzip)
	module.Register("archive.gunzip", module.ChangesHost, gzipArgs{}, runGunzip)
	module.Register("archive.cmd_zip", module.ChangesHost, zipArgs{}, runZip)
	module.Register("archive.cmd_unzip", module.ChangesHost, unzipArgs{}, runUnzip)
}

// pointers returns the address of each of a list's items, and some more.
func pointers(list []string, more ...*string) []*string {
	for i := range list {
		more = append(more, &list[i])
	}
	return more
}

// expand replaces each glob by the paths that it matches from a directory, which stay relative if it was.
func expand(dir string, sources []string) (paths []string, err error) {
	for _, source := range sources {
		if source = strings.TrimSpace(source); !glob.IsPattern(source) {
			paths = append(paths, source)
			continue
		}
		found, err := glob.Files(dir, source)
		if err != nil || len(found) == 0 {
			return nil, errors.Join(fmt.Errorf("nothing matches %s", source), err)
		}
		for _, path := range found {
			if dir != "" && !filepath.IsAbs(source) {
				path = strings.TrimPrefix(path, filepath.Clean(dir)+"/")
			}
			paths = append(paths, operand(path))
		}
	}
	return paths, nil
}

// operand keeps a file's name from being taken for an option.
func operand(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// lines runs a program and returns what it printed, also if it failed.
func lines(ctx context.Context, command shell.Command) ([]string, error) {
	command.MergeStderr = true
	result, err := command.Run(ctx)
	if result.Code != 0 {
		module.MarkFailed(ctx)
	}
	return splitLines(result.Stdout), err
}

func splitLines(printed string) []string {
	if printed = strings.TrimRight(printed, " \r\n"); printed == "" {
		return nil
	}
	return strings.Split(printed, "\n")
}

type tarArgs struct {
	Options  string       `arg:"options,required"` // The options of tar, which end with f, such as czf.
	File     string       `arg:"tarfile,required"` // The archive.
	Sources  arg.Words    `arg:"sources"`          // The files to pack, which may be globs, or the members to unpack.
	Dest     string       `arg:"dest"`             // The directory for tar's -C.
	Dir      string       `arg:"cwd"`              // The directory to run it in.
	Template fetch.Engine `arg:"template"`         // An engine to render the paths with.
	User     string       `arg:"runas"`            // Run it as this user.
}

// runTar runs tar, and returns the lines that it printed.
func runTar(ctx context.Context, env *module.Env, a tarArgs) ([]string, error) {
	if err := a.Template.RenderEach(ctx, env, "a path", nil, pointers(a.Sources, &a.Options, &a.File, &a.Dest, &a.Dir)...); err != nil {
		return nil, err
	}
	sources, err := expand(a.Dir, a.Sources)
	if err != nil {
		return nil, err
	}
	argv := slices.Concat([]string{"tar"}, strings.Fields(a.Options), []string{a.File})
	if a.Dest != "" {
		argv = append(argv, "-C", a.Dest)
	}
	return lines(ctx, shell.Command{Argv: append(argv, sources...), Dir: a.Dir, User: a.User})
}

type gzipArgs struct {
	File     string       `arg:"sourcefile|gzipfile,required"` // The file, which is replaced.
	Template fetch.Engine `arg:"template"`                     // An engine to render its path with.
	User     string       `arg:"runas"`                        // Run the program as this user.
	Options  string       `arg:"options"`                      // Its options.
}

func (a gzipArgs) run(ctx context.Context, env *module.Env, program string) ([]string, error) {
	if err := a.Template.RenderEach(ctx, env, "a path", nil, &a.File); err != nil {
		return nil, err
	}
	return lines(ctx, shell.Command{Argv: slices.Concat([]string{program}, strings.Fields(a.Options), []string{operand(a.File)}), User: a.User})
}

// runGzip compresses a file with gzip, and returns the lines that it printed.
func runGzip(ctx context.Context, env *module.Env, a gzipArgs) ([]string, error) {
	return a.run(ctx, env, "gzip")
}

// runGunzip uncompresses a file with gunzip, and returns the lines that it printed.
func runGunzip(ctx context.Context, env *module.Env, a gzipArgs) ([]string, error) {
	return a.run(ctx, env, "gunzip")
}

type zipArgs struct {
	File     string       `arg:"zip_file,required"` // The archive.
	Sources  arg.Words    `arg:"sources,required"`  // The files and directories to pack, which may be globs.
	Template fetch.Engine `arg:"template"`          // An engine to render the paths with.
	Dir      string       `arg:"cwd"`               // The directory that the names in the archive start from.
	User     string       `arg:"runas"`             // Work as this user, which needs the zip program.

	_ struct{} `inert:"zip64"`
}

func (a *zipArgs) resolve(ctx context.Context, env *module.Env) (err error) {
	if err = a.Template.RenderEach(ctx, env, "a path", nil, pointers(a.Sources, &a.File, &a.Dir)...); err == nil {
		a.Sources, err = expand(a.Dir, a.Sources)
	}
	return err
}

// runZip packs files with the zip program, and returns the lines that it printed.
func runZip(ctx context.Context, env *module.Env, a zipArgs) ([]string, error) {
	if err := a.resolve(ctx, env); err != nil {
		return nil, err
	}
	return lines(ctx, shell.Command{Argv: append([]string{"zip", "-r", operand(a.File)}, a.Sources...), Dir: a.Dir, User: a.User})
}

type unzipArgs struct {
	File     string       `arg:"zip_file,required"` // The archive.
	Dest     string       `arg:"dest,required"`     // The directory to unpack into.
	Excludes arg.Words    `arg:"excludes"`          // The members to leave out.
	Options  string       `arg:"options"`           // Options for the unzip program.
	Template fetch.Engine `arg:"template"`          // An engine to render the paths with.
	User     string       `arg:"runas"`             // Work as this user, which needs the unzip program.
	Trim     data.Value   `arg:"trim_output"`       // Return only this many lines, or 100 if true.
	Password string       `arg:"password"`          // The archive's password, which needs the unzip program.
}

// runUnzip unpacks an archive with the unzip program, and returns the lines that it printed.
func runUnzip(ctx context.Context, env *module.Env, a unzipArgs) ([]string, error) {
	options, err := shlex.Split(a.Options)
	if err = errors.Join(err, a.Template.RenderEach(ctx, env, "a path", nil, &a.File, &a.Dest)); err != nil {
		return nil, err
	}
	printed, err := a.run(ctx, options...)
	return a.trimmed(splitLines(printed)), err
}

func (a unzipArgs) run(ctx context.Context, options ...string) (string, error) {
	command := shell.Command{Argv: slices.Concat([]string{"unzip"}, options, []string{operand(a.File), "-d", a.Dest}), User: a.User, MergeStderr: true}
	if len(a.Excludes) > 0 {
		command.Argv = append(append(command.Argv, "-x"), a.Excludes...)
	}
	if a.Password != "" {
		// unzip reads options from this variable too, where other users cannot see them.
		command.Env = []string{`UNZIP=-P "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(a.Password) + `"`}
	}
	return command.Output(ctx)
}

func (a unzipArgs) trimmed(list []string) []string {
	if limit := trimLimit(a.Trim, len(list)); limit < len(list) {
		return append(list[:limit], fmt.Sprintf("List trimmed after %d files.", limit))
	}
	return list
}
