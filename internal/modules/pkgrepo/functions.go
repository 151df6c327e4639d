package pkgrepo

import (
	"context"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/module"
)

func init() {
	module.Register("pkg.list_repos", module.ReadsHost, struct{}{}, listRepos)
	module.Register("pkg.get_repo", module.ReadsHost, repoArgs{}, getRepo)
}

// Family returns the host's os_family, if it is one whose repositories xssh manages.
func Family(env *module.Env) (string, error) {
	family := env.Grains.Text("os_family")
	if family != "Debian" && RepoFolder(family) == "" {
		return "", fmt.Errorf("xssh manages the repositories of apt, dnf and zypper, not those of %s", family)
	}
	return family, nil
}

// listRepos returns the repositories: apt's as a list for each URI, and others by id.
func listRepos(_ context.Context, env *module.Env, _ struct{}) (any, error) {
	family, err := Family(env)
	if err != nil {
		return nil, err
	}
	if family != "Debian" {
		repos, err := ReadRepos(RepoFolder(family))
		byID := new(data.Map)
		for _, repo := range repos {
			byID.Set(repo.ID, repo.Describe())
		}
		return byID, err
	}
	sources, err := ReadSources(AptFolder, "")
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
	Repo string `arg:"repo,required"` // The repository's id, or for apt its line.
}

// getRepo returns one repository's settings, or an empty map.
func getRepo(_ context.Context, env *module.Env, a repoArgs) (*data.Map, error) {
	family, err := Family(env)
	if err != nil {
		return nil, err
	}
	if family != "Debian" {
		repo, err := FindRepo(RepoFolder(family), a.Repo)
		if err != nil || !repo.Exists {
			return nil, err
		}
		return repo.Describe(), nil
	}
	want, err := ParseSource(a.Repo)
	if err != nil {
		return nil, err
	}
	sources, err := ReadSources(AptFolder, "")
	if err != nil {
		return nil, err
	}
	for _, s := range sources.List() {
		if s.Overlaps(want) {
			return s.Describe(), nil
		}
	}
	return nil, nil
}
