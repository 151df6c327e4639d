// Package gitpillar is the git external pillar. Each remote is a pillar tree with a top file of its own.
package gitpillar

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/gitfs"
	"github.com/xssh/xssh/internal/site/roots"
)

// Compiler is what the pillar's own tree is compiled and merged by.
type Compiler interface {
	// Tree returns a source that compiles the top file of some roots.
	Tree(files *roots.Roots) external.Pillar
	// Merge lays upper over lower.
	Merge(lower, upper *data.Map) *data.Map
}

// Source implements [external.Pillar].
type Source struct {
	site     *site.Site
	remotes  *gitfs.Pillar
	compiler Compiler
	includes bool
	known    memo.Table
}

// New returns the source of an ext_pillar entry, whose remotes the site has fetched.
func New(s *site.Site, settings data.Value, compiler Compiler) (*Source, error) {
	options := struct {
		Includes bool `arg:"git_pillar_includes"`
	}{true}
	if err := s.Config.Decode(&options); err != nil {
		return nil, err
	}
	remotes := s.Git.Pillar(settings)
	if remotes == nil {
		return nil, errors.New("its remotes were not in the config when the site was opened")
	}
	return &Source{site: s, remotes: remotes, compiler: compiler, includes: options.Includes}, nil
}

type tree struct {
	gitfs.Tree
	external.Pillar
}

// PillarFor implements [external.Pillar].
func (s *Source) PillarFor(ctx context.Context, env *module.Env) (external.PillarData, error) {
	trees, err := memo.Get(&s.known, [2]string{env.Saltenv, env.Pillarenv}, func() ([]tree, error) { return s.open(env.Saltenv, env.Pillarenv) })
	if err != nil {
		return external.PillarData{}, err
	}
	merged, answers := new(data.Map), make([]external.PillarData, len(trees))
	for i, tree := range trees {
		own := *env
		own.Saltenv = tree.Env
		if answers[i], err = tree.PillarFor(ctx, &own); err != nil {
			return external.PillarData{}, fmt.Errorf("%s: %w", tree.Name, err)
		}
		merged = s.compiler.Merge(merged, answers[i].Values)
	}
	return external.PillarData{Values: merged, Origins: func(yield func(external.Origin) bool) {
		for i, answer := range answers {
			for origin := range answer.Origins {
				if !yield(external.Origin{Values: origin.Values, Pos: func(line int) diag.Pos {
					pos := origin.Pos(line)
					pos.File = trees[i].Name + " " + pos.File
					return pos
				}}) {
					return
				}
			}
		}
	}}, nil
}

// open returns the remotes whose top file is read. One with a mountpoint only lends its files to the others.
func (s *Source) open(saltenv, pillarenv string) (opened []tree, err error) {
	all, absent, err := s.remotes.Trees(saltenv, pillarenv)
	if err != nil {
		return nil, err
	}
	if len(absent) > 0 && pillarenv != "" && !s.site.HasPillarenv(pillarenv) {
		return nil, fmt.Errorf("there is no pillarenv %q: %w", pillarenv, errors.Join(absent...))
	}
	for _, why := range absent {
		s.site.Log.Warn(why.Error() + ", so it gives no pillar")
	}
	for i, first := range all {
		if first.Mount != "" {
			continue
		}
		folders := []roots.Folder{first.Folder}
		for _, other := range slices.Concat(all[:i], all[i+1:]) {
			if s.includes && other.Env == first.Env {
				folders = append(folders, other.Folder)
			}
		}
		opened = append(opened, tree{first, s.compiler.Tree(roots.Of(first.Env, folders))})
	}
	return opened, nil
}
