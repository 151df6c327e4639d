package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/site/roots"
)

// environments is what the config says about every host's saltenv and pillarenv.
type environments struct {
	Saltenv     string `arg:"saltenv"`
	Pillarenv   string `arg:"pillarenv"`
	FromSaltenv bool   `arg:"pillarenv_from_saltenv"`
	Locked      bool   `arg:"lock_saltenv"`
}

// Environments returns the saltenv and pillarenv of a host with these minion_opts.
func (s *Site) Environments(minionOpts *data.Map) (saltenv, pillarenv string) {
	saltenv = cmp.Or(minionOpts.Text("saltenv"), minionOpts.Text("environment"), s.envs.Saltenv)
	pillarenv = cmp.Or(minionOpts.Text("pillarenv"), s.envs.Pillarenv)
	if s.envs.FromSaltenv {
		pillarenv = cmp.Or(pillarenv, saltenv)
	}
	return saltenv, pillarenv
}

// CheckEnvironments refuses a saltenv or pillarenv that names nothing, and so would give no states or an empty pillar.
// Either may be empty.
func (s *Site) CheckEnvironments(saltenv, pillarenv string) error {
	// A saltenv also picks the pillar, for the pillar functions and under __env__.
	if !hasEnvironment(s.Files, saltenv) && !s.Git.HasEnv(saltenv) && !s.HasPillarenv(saltenv) {
		where := "file_roots has"
		if slices.Contains(s.Config.Backends(), config.Gitfs) {
			where = "file_roots and gitfs_remotes have"
		}
		return fmt.Errorf("%s no saltenv %q%s", where, saltenv, diag.Suggest(saltenv, s.Files.Envs()))
	}
	if !s.HasPillarenv(pillarenv) && !s.isExternalPillarenv(pillarenv) {
		return fmt.Errorf("pillar_roots has no pillarenv %q%s", pillarenv, diag.Suggest(pillarenv, s.PillarFiles.Envs()))
	}
	return nil
}

// HasPillarenv reports whether pillar_roots or a git pillar has an environment.
func (s *Site) HasPillarenv(name string) bool {
	return hasEnvironment(s.PillarFiles, name) || s.Git.HasPillarenv(name)
}

func hasEnvironment(tree *roots.Roots, name string) bool {
	return name == "" || name == "base" || slices.Contains(tree.Envs(), name) || slices.ContainsFunc(tree.Folders(name), hostfs.IsDir)
}

// isExternalPillarenv reports whether an external pillar may be what a pillarenv is for.
func (s *Site) isExternalPillarenv(name string) bool {
	external := s.Config.Opts.Get("ext_pillar")
	if !data.Truth(external) {
		return false
	}
	hasTree := slices.ContainsFunc(s.PillarFiles.Envs(), func(env string) bool {
		return slices.ContainsFunc(s.PillarFiles.Folders(env), hostfs.IsDir)
	})
	words := strings.FieldsFunc(data.Repr(external), func(r rune) bool { return strings.ContainsRune(`'"[]{},: /`, r) })
	return !hasTree || slices.Contains(words, name) || slices.Contains(words, "__env__")
}

// ChooseSaltenv moves a target to another environment, as saltenv= does.
func (s *Site) ChooseSaltenv(t *data.Target, saltenv string) error {
	if s.envs.Locked && saltenv != t.Saltenv {
		return fmt.Errorf("lock_saltenv is set, so saltenv cannot be changed to %s", saltenv)
	}
	if t.Saltenv = saltenv; s.envs.FromSaltenv {
		t.Pillarenv = saltenv
	}
	return nil
}
