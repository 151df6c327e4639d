package pkgrepo

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("pkg.list_repos", module.ReadsHost, struct{}{}, listRepos)
	module.Register("pkg.get_repo", module.ReadsHost, repoArgs{}, getRepo)
	module.Register("pkg.mod_repo", module.ChangesHost, changeArgs{details: newDefinition().details}, changeRepo, module.Uninterruptible).
		ByPosition("repo", "saltenv", "aptkey")
	module.Register("pkg.del_repo", module.ChangesHost, repoArgs{}, deleteRepo, module.Uninterruptible)
}

// listRepos returns the repositories: apt's as a list for each URI, and others by id.
func listRepos(_ context.Context, env *module.Env, _ struct{}) (any, error) {
	family, dir, err := locate(env)
	if err != nil {
		return nil, err
	}
	if family != debian {
		repos, err := readRepos(dir)
		byID := new(data.Map)
		for _, repo := range repos {
			byID.Set(repo.ID, repo.Describe())
		}
		return byID, err
	}
	sources, err := readSources(dir, "")
	if err != nil {
		return nil, err
	}
	byURI := map[string][]*data.Map{}
	for _, s := range sources.List() {
		byURI[s.URI] = append(byURI[s.URI], s.Describe())
	}
	return byURI, nil
}

type repoArgs struct {
	Repo string `arg:"repo,required"` // The repository's id, or for apt its line; or ppa:OWNER/NAME or copr:OWNER/NAME.

	_ struct{} `unsupported:"ppa_auth consolidate basedir root" inert:"strict_config"`
}

func (a repoArgs) repository() repository {
	if project, ok := strings.CutPrefix(a.Repo, "copr:"); ok && strings.Contains(project, "/") {
		return repository{Name: a.Repo, Copr: project}
	}
	return repository{Name: a.Repo}
}

// getRepo returns one repository's settings, or an empty map.
func getRepo(_ context.Context, env *module.Env, a repoArgs) (*data.Map, error) {
	return definition{repository: a.repository()}.current(env)
}

// current describes the repository as the host has it, or returns nil.
func (s definition) current(env *module.Env) (*data.Map, error) {
	family, dir, err := locate(env)
	if err != nil {
		return nil, err
	}
	if family != debian {
		repo, err := s.find(dir)
		if err != nil || !repo.Exists {
			return nil, err
		}
		return repo.Describe(), nil
	}
	matches, file := s.isBinaryArchive, ""
	if s.archive() == "" {
		want, err := s.wantedSource()
		if err != nil {
			return nil, err
		}
		matches, file = want.Overlaps, want.File
	}
	sources, err := readSources(dir, file)
	if err != nil {
		return nil, err
	}
	if found := sources.Find(matches); found != nil {
		return found.Describe(), nil
	}
	return nil, nil
}

type changeArgs struct {
	repoArgs
	Saltenv string `arg:"saltenv"` // The environment of a salt:// key_url.
	details
}

// definition leaves the repository's name, and whether it is enabled, as they are unless they were given.
func (a changeArgs) definition(env *module.Env) (definition, error) {
	d := definition{repository: a.repository(), details: a.details, renewKey: true}
	if err := d.Validate(); err != nil {
		return d, err
	}
	current, err := d.current(env)
	if !d.Enabled.Set && !d.Disabled.Set {
		on, known := switchValue(current.Text("enabled"))
		d.Disabled.Value = arg.Switch(known && !on || current.Get("disabled") == true)
	}
	d.Settings = d.Settings.Copy()
	d.Settings.Set("humanname", cmp.Or(d.Settings.Text("name"), d.Settings.Text("humanname"), current.Text("name")))
	return d, err
}

// changeRepo adds a repository or changes the settings that are given, and returns it.
func changeRepo(ctx context.Context, env *module.Env, a changeArgs) (*data.Map, error) {
	ctx, unlock := hostfs.Lock(ctx, definition{details: a.details}.Edits(env)...)
	defer unlock()
	d, err := a.definition(env)
	if err != nil {
		return nil, err
	}
	p, err := d.Plan(ctx, env.InSaltenv(a.Saltenv))
	if err != nil {
		return nil, err
	}
	err = p.Do(ctx)
	for _, warning := range p.Warnings {
		env.Log.Warn("pkg.mod_repo: " + warning)
	}
	if err != nil {
		return nil, err
	}
	now, err := d.current(env)
	switch env.Grains.Text("os_family") {
	case debian:
		return data.NewMap(a.Repo, now), err
	case redHat:
		file, settings := now.Text("file"), now.Copy()
		settings.Delete("file")
		return data.NewMap(file, data.NewMap(a.Repo, settings)), err
	}
	return now, err
}

// deleteRepo removes a repository, and its file if that is then empty. It fails if there is no such repository.
func deleteRepo(ctx context.Context, env *module.Env, a repoArgs) (data.Value, error) {
	ctx, unlock := hostfs.Lock(ctx, a.repository().Edits(env)...)
	defer unlock()
	p, err := removal{repository: a.repository()}.Plan(ctx, env)
	if err != nil {
		return nil, err
	}
	if p.Empty() {
		return nil, fmt.Errorf("there is no repository %s", a.Repo)
	}
	message := "Removed the repository " + a.Repo
	if env.Grains.Text("os_family") == suse {
		return data.NewMap(a.Repo, true, "message", message), p.Do(ctx)
	}
	return message, p.Do(ctx)
}
