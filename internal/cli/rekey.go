package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/external/decrypt"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/site/roots"
)

// rekeyed is a file's next content.
type rekeyed struct {
	path, before, after string
	messages            int
}

// rekey writes nothing unless every message could be encrypted again.
func (in invocation) rekey(ctx context.Context, cfg *config.Config, env *module.Env) (int, error) {
	paths, err := pillarFiles(cfg)
	if err != nil {
		return exitUsage, err
	}
	var files []rekeyed
	var errs []error
	for _, path := range paths {
		content, err := os.ReadFile(path)
		file := rekeyed{path: path, before: string(content)}
		if err == nil {
			file.after, file.messages, err = decrypt.Rekey(ctx, env, path, file.before)
		}
		switch {
		case ctx.Err() != nil:
			return exitInterrupted, errors.New("no file was changed")
		case errors.Is(err, decrypt.ErrSops):
			fmt.Fprintf(in.stderr, "xssh: %s is left alone, since %v: run sops updatekeys on it\n", printable.Text(path), err)
		case err != nil:
			errs = append(errs, err)
		case file.messages > 0:
			files = append(files, file)
		}
	}
	if errs != nil {
		return exitUsage, errors.Join(append(errs, errors.New("no file was changed"))...)
	}
	for _, file := range files {
		if err := file.write(); err != nil {
			return exitFailed, fmt.Errorf("%s: %w; keep the old key, and run --rekey again", file.path, err)
		}
		fmt.Fprintf(in.stdout, "%s: %d encrypted again\n", printable.Text(file.path), file.messages)
	}
	if files == nil {
		fmt.Fprintln(in.stderr, "xssh: the pillar roots hold no message of age or gpg")
	}
	return exitOK, nil
}

func (f rekeyed) write() error {
	return atomicfile.Write(f.path, strings.NewReader(f.after), atomicfile.Options{Check: func(string) error {
		if now, err := os.ReadFile(f.path); err != nil || string(now) != f.before {
			return errors.New("another program changed it while it was being encrypted again")
		}
		return nil
	}})
}

// pillarFiles returns each file of the pillar roots once, however many environments or links lead to it.
func pillarFiles(cfg *config.Config) (paths []string, err error) {
	if err := cfg.CheckPillarRoots(); err != nil {
		return nil, err
	}
	tree, err := roots.Open(cfg.Opts.Map("pillar_roots"), roots.Options{})
	if err != nil {
		return nil, fmt.Errorf("pillar_roots: %w", err)
	}
	var dirs []string
	for _, pattern := range tree.Patterns() {
		matches, _ := glob.Files("/", pattern) // a plain name need not be a valid pattern
		dirs = append(append(dirs, pattern), matches...)
	}
	for _, dir := range dirs {
		if !hostfs.IsDir(dir) {
			continue
		}
		names, err := roots.FilesBelow(dir)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if slices.Contains(strings.Split(name, "/"), ".git") {
				continue
			}
			if path, err := filepath.EvalSymlinks(filepath.Join(dir, name)); err == nil {
				paths = append(paths, path)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}
