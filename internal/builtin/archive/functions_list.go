package archive

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/unpack"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("archive.list", module.ReadsHost, listArgs{}, listMembers)
	module.Register("archive.is_encrypted", module.ReadsHost, sourceArgs{}, isEncrypted)
}

type sourceArgs struct {
	Name       string `arg:"name,required"`       // The archive's path or URL.
	Saltenv    string `arg:"saltenv,keyword"`     // The environment.
	SourceHash string `arg:"source_hash,keyword"` // The hash that it must have.

	_ struct{} `inert:"clean use_etag"`
}

func (a sourceArgs) open(ctx context.Context, env *module.Env) (*os.File, error) {
	file, err := fetch.FindVerified(ctx, env.InSaltenv(a.Saltenv), fetch.List{{URL: a.Name}}, fetch.Verify{SourceHash: a.SourceHash, SkipVerify: a.SourceHash == ""})
	switch {
	case err != nil:
		return nil, err
	case file.Path != "" && a.SourceHash == "":
		return os.Open(file.Path)
	}
	return file.Spool(ctx)
}

// isEncrypted reports whether a zip archive needs a password.
func isEncrypted(ctx context.Context, env *module.Env, a sourceArgs) (bool, error) {
	file, err := a.open(ctx, env)
	if err != nil {
		return false, err
	}
	defer file.Close()
	members, err := zipMembers(file)
	return slices.ContainsFunc(members, func(member *zip.File) bool { return member.Flags&1 != 0 }), err
}

type listArgs struct {
	sourceArgs
	Format  string `arg:"archive_format"`           // Either tar or zip; told from the name unless given.
	Strip   int    `arg:"strip_components,keyword"` // How many leading parts to drop from each name.
	Verbose bool   `arg:"verbose,keyword"`          // Return the directories, files and links apart, and those at the top.

	_ struct{} `inert:"options"`
}

// listMembers returns the sorted names in a tar or zip archive. That of a directory ends in a slash.
func listMembers(ctx context.Context, env *module.Env, a listArgs) (data.Value, error) {
	format := Extracted{ArchiveFormat: a.Format}.format(a.Name)
	if format != unpack.Tar && format != unpack.Zip {
		return nil, fmt.Errorf("cannot tell what kind of archive %s is: set archive_format to tar or zip", fetch.Redact(a.Name))
	}
	if a.Strip < 0 {
		return nil, errors.New(`"strip_components" cannot be negative`)
	}
	file, err := a.open(ctx, env)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := entriesOf(file, format)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fetch.Redact(a.Name), err)
	}
	var all []string
	byKind := map[unpack.Kind][]string{}
	for _, entry := range entries {
		switch entry.Kind {
		case unpack.Folder:
			entry.Name = strings.TrimRight(entry.Name, "/") + "/"
		case unpack.Hardlink:
			entry.Kind = unpack.File
		}
		if parts := strings.SplitN(entry.Name, "/", a.Strip+1); len(parts) > a.Strip && parts[a.Strip] != "" {
			all, byKind[entry.Kind] = append(all, parts[a.Strip]), append(byKind[entry.Kind], parts[a.Strip])
		}
	}
	if slices.Sort(all); !a.Verbose {
		return data.From(all), nil
	}
	return describe(all, byKind), nil
}

// entriesOf gives a zip archive the directories of its files too, which it need not list.
func entriesOf(file *os.File, format unpack.Format) (entries []unpack.Entry, err error) {
	if format == unpack.Tar {
		return unpack.List(file, format)
	}
	members, err := zipMembers(file)
	dirs := map[string]bool{"": true}
	for _, member := range members {
		if member.Mode()&fs.ModeSymlink != 0 {
			entries = append(entries, unpack.Entry{Kind: unpack.Symlink, Name: member.Name})
			continue
		}
		dir, name := path.Split(member.Name)
		if name != "" {
			entries = append(entries, unpack.Entry{Kind: unpack.File, Name: member.Name})
		}
		if !dirs[dir] {
			dirs[dir], entries = true, append(entries, unpack.Entry{Kind: unpack.Folder, Name: dir})
		}
	}
	return entries, err
}

func describe(all []string, byKind map[unpack.Kind][]string) *data.Map {
	whole, top := new(data.Map), new(data.Map)
	for i, kind := range []unpack.Kind{unpack.Folder, unpack.File, unpack.Symlink} {
		label, names := []string{"dirs", "files", "links"}[i], slices.Sorted(slices.Values(byKind[kind]))
		whole.Set(label, names)
		names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(strings.TrimSuffix(name, "/"), "/") })
		if kind == unpack.Folder && len(names) == 0 && len(all) > 0 {
			// A directory that holds everything counts, though it is not listed. The names are sorted.
			if first, _, nested := strings.Cut(all[0], "/"); nested && strings.HasPrefix(all[len(all)-1], first+"/") {
				names = []string{first + "/"}
			}
		}
		top.Set("top_level_"+label, names)
	}
	whole.Update(top)
	return whole
}
