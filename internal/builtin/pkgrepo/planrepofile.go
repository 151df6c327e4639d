package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// find returns the repository's section, which need not exist.
func (r repository) find(dir string) (*section, error) {
	id := r.Name
	if r.Copr != "" {
		id = "copr:copr.fedorainfracloud.org:" + strings.NewReplacer("/", ":", "@", "group_").Replace(r.Copr)
	}
	if id == "" || strings.ContainsAny(id, "/[]\r\n") {
		return nil, fmt.Errorf("%q cannot be the id of a repository", id)
	}
	return findRepo(dir, id)
}

// settings returns the keys of the .repo file, in the order in which Salt writes them.
func (s definition) settings(family string) (*data.Map, error) {
	renamed := map[string]string{"humanname": "", "gpgautoimport": ""}
	settings := new(data.Map)
	if family == suse {
		renamed["url"], renamed["cache"] = "baseurl", "keeppackages"
		if s.Refresh.Set {
			settings.Set("autorefresh", s.Refresh.Value)
		}
	}
	for key, value := range s.Settings.All() {
		name := data.Str(key)
		if strings.ContainsAny(name, "=[ \t\r\n") {
			return nil, fmt.Errorf("%q cannot be a key of a repository", name)
		}
		if other, ok := renamed[name]; !ok || other != "" {
			settings.Set(cmp.Or(other, name), value)
		}
	}
	if data.Truth(settings.Get("baseurl")) && data.Truth(settings.Get("mirrorlist")) {
		return nil, errors.New("baseurl and mirrorlist cannot be given together")
	}
	for given, other := range map[string]string{"baseurl": "mirrorlist", "mirrorlist": "baseurl"} {
		if data.Truth(settings.Get(given)) {
			settings.Set(other, nil)
		}
	}
	if name := s.Settings.Text("humanname"); name != "" || s.Copr == "" {
		settings.Set("name", cmp.Or(name, s.Name))
	}
	settings.Set("enabled", s.enabled())
	return settings, nil
}

// switchValue reads a yes or no of a .repo file.
func switchValue(text string) (on, known bool) {
	on, known = map[string]bool{"1": true, "true": true, "yes": true, "0": false, "false": false, "no": false}[strings.ToLower(text)]
	return on, known
}

// spell returns a value as a .repo file has it. A switch keeps a spelling that already means the same.
func spell(value data.Value, old string) string {
	if items, isList := data.Items(value); isList {
		words := make([]string, len(items))
		for i, item := range items {
			words[i] = data.Str(item)
		}
		return strings.Join(words, "\n")
	}
	switch meaning, known := switchValue(old); {
	case value == nil:
		return ""
	case known && value == meaning:
		return old
	case value == true:
		return "1"
	case value == false:
		return "0"
	}
	return data.Str(value)
}

func (s definition) planRepoFile(env *module.Env, family, dir string) (*state.Plan, error) {
	repo, err := s.find(dir)
	if err != nil {
		return nil, err
	}
	settings, err := s.settings(family)
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	if s.Copr != "" && !repo.Exists {
		if s.enabled() {
			addCommand(p, "enable the project "+s.Copr, "dnf", "-y", "copr", "enable", "--", s.Copr).Reports("repo", "copr:"+s.Copr)
			p.Add("apply its settings", func(ctx context.Context) error { return s.adjustProject(ctx, env, family, dir) })
		}
		return p, nil
	}
	before := repo.Describe()
	if repo.Exists && !before.Has("enabled") && s.enabled() {
		settings.Delete("enabled")
	}
	for key, value := range settings.All() {
		repo.Set(data.Str(key), spell(value, before.Text(key)))
	}
	if s.Comments != nil {
		repo.SetComments(s.Comments)
	}
	after := repo.Describe()
	if !after.Has("baseurl") && !after.Has("mirrorlist") && !after.Has("metalink") {
		return nil, errors.New("the repository needs a baseurl, mirrorlist or metalink")
	}
	if repo.Exists {
		writeChanges(p, before, after, repo.Edit())
	} else {
		write(p, repo.Edit()).Reports("repo", s.Name)
	}
	if family == suse && !p.Empty() && data.Truth(s.Settings.Get("gpgautoimport")) {
		addRefresh(p, env, pkgmgr.Options{GPGAutoImport: true})
	}
	return p, nil
}

// adjustProject edits the file that dnf has just written for a Copr project.
func (s definition) adjustProject(ctx context.Context, env *module.Env, family, dir string) error {
	if repo, err := s.find(dir); err != nil || !repo.Exists {
		return cmp.Or(err, errors.New("dnf succeeded, but wrote no repository for it"))
	}
	p, err := s.planRepoFile(env, family, dir)
	if err != nil {
		return err
	}
	return p.Do(ctx)
}

// planRepoFile removes the repository from every file that has it.
func (s removal) planRepoFile(dir string) (*state.Plan, error) {
	unwanted, err := s.find(dir)
	if err != nil {
		return nil, err
	}
	repos, err := readRepos(dir)
	p := new(state.Plan)
	for _, repo := range repos {
		if repo.ID == unwanted.ID {
			write(p, repo.Removal()).Reports("repo", s.Name)
		}
	}
	return p, err
}
