package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/site/config"
)

// loadConfig lays the flags over the Saltfile over the config. It also returns warnings about them.
func (in invocation) loadConfig() (*config.Config, []error, error) {
	return in.loadMovedConfig(relocate.Move{})
}

func (in invocation) loadMovedConfig(move relocate.Move) (*config.Config, []error, error) {
	masterless, section := in.flags.local, "salt-ssh"
	if masterless {
		section = "salt-call"
	}
	distrusted, err := in.flags.enterProject(section)
	if err != nil {
		return nil, nil, err
	}
	saltfile, err := config.Saltfile(move, in.flags.saltfile.Value, section)
	if err != nil {
		return nil, nil, err
	}
	if in.flags.run { // the steps log in as salt-ssh does, so its section counts too
		own, err := config.Saltfile(move, in.flags.saltfile.Value, "salt-run")
		if err != nil {
			return nil, nil, err
		}
		saltfile.Replace(own)
	}
	warnings, err := dropKeysWithoutFlag(saltfile)
	if err != nil {
		return nil, nil, err
	}
	if distrusted != nil {
		warnings = append(warnings, distrusted)
	}
	flagged := in.flags.layer()
	dir := config.DefaultDir
	for _, named := range []string{os.Getenv("SALT_CONFIG_DIR"), saltfile.Opts.Text("config_dir"), flagged.Opts.Text("config_dir")} {
		if named != "" {
			dir = hostfs.Expand(named)
		}
	}
	cfg, err := config.LoadMoved(move, dir, masterless, saltfile, flagged)
	if err != nil {
		return nil, nil, err
	}
	return cfg, append(warnings, missingRoots(cfg)...), nil
}

// missingRoots notices a config that is used from another folder than it was
// written for. A root that is not there would otherwise just read as empty.
func missingRoots(cfg *config.Config) (warnings []error) {
	for _, key := range []string{"file_roots", "pillar_roots"} {
		for _, roots := range cfg.Opts.Map(key).All() {
			for _, root := range outcome.Texts(roots) {
				found, _ := filepath.Glob(root)
				switch {
				case found != nil:
				case strings.HasPrefix(root, "~"):
					warnings = append(warnings, diag.Errorf(cfg.Pos(key), "%s names %s, but as in Salt, ~ is no home folder there: write the whole path", key, root))
				case !filepath.IsAbs(root) && !strings.Contains(root, "__env__"):
					warnings = append(warnings, diag.Errorf(cfg.Pos(key), "%s names %s, which is not in the current folder", key, root))
				}
			}
		}
	}
	return warnings
}

// dropKeysWithoutFlag ignores what Salt ignores in a Saltfile, but says so. A key that is one slip away from a flag's is an error.
func dropKeysWithoutFlag(saltfile *config.Layer) (warnings []error, err error) {
	known := []string{"local"}
	for _, o := range allOptions() {
		known = append(known, o.configKey())
	}
	for _, key := range saltfile.Opts.Keys() {
		name := data.Str(key)
		if slices.Contains(known, name) {
			continue
		}
		if meant := diag.Slip(name, known); meant != "" {
			err = errors.Join(err, &diag.Error{Pos: saltfile.Pos(name), Err: diag.Misspelt("setting", name, meant)})
		}
		hint := diag.Suggest(name, known)
		if slices.Contains(known, "ssh_"+name) {
			hint = fmt.Sprintf(" (did you mean %q?)", "ssh_"+name)
		}
		warnings = append(warnings, diag.Errorf(saltfile.Pos(name), "%s has no effect in a Saltfile, as in Salt%s", name, hint))
		saltfile.Opts.Delete(key)
	}
	return warnings, err
}

func (f *flags) layer() *config.Layer {
	opts := f.opts.Copy()
	for key, root := range map[string]arg.Opt[string]{"file_roots": f.fileRoot, "pillar_roots": f.pillarRoot} {
		if root.Set {
			opts.Set(key, data.NewMap("base", data.NewList(hostfs.Expand(root.Value))))
		}
	}
	return &config.Layer{Opts: opts}
}
