package git

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("git.version", module.ReadsHost, versionArgs{}, version)
	module.Register("git.current_branch", module.ReadsHost, repoArgs{}, currentBranch)
	module.Register("git.revision", module.ReadsHost, revisionArgs{revArgs: revArgs{Rev: "HEAD"}}, revision)
	module.Register("git.describe", module.ReadsHost, revArgs{Rev: "HEAD"}, describe)
	module.Register("git.list_branches", module.ReadsHost, branchArgs{}, listBranches)
	module.Register("git.list_tags", module.ReadsHost, repoArgs{}, listTags)
	module.Register("git.remotes", module.ReadsHost, remotesArgs{Redact: true}, remotes)
	module.Register("git.status", module.ReadsHost, repoArgs{}, status)
	module.Register("git.remote_refs", module.ReadsHost, refsArgs{}, remoteRefs)
}

type versionArgs struct {
	_ struct{} `unsupported:"versioninfo"`
}

// version returns git's version.
func version(ctx context.Context, _ *module.Env, _ versionArgs) (string, error) {
	printed, err := Repo{}.Run(ctx, "--version")
	number, _, _ := strings.Cut(strings.TrimPrefix(printed, "git version "), " ")
	return number, err
}

type repoArgs struct {
	Dir string `arg:"cwd,required"` // A folder of the repository.
	Runner
}

func (a repoArgs) check() error {
	if !filepath.IsAbs(a.Dir) {
		return fmt.Errorf("the folder %q must be an absolute path", a.Dir)
	}
	return nil
}

func (a repoArgs) run(ctx context.Context, args ...string) (string, error) {
	if err := a.check(); err != nil {
		return "", err
	}
	return a.In(a.Dir).Run(ctx, args...)
}

// currentBranch returns the branch that is checked out, or HEAD if none is.
func currentBranch(ctx context.Context, _ *module.Env, a repoArgs) (string, error) {
	return a.run(ctx, "rev-parse", "--abbrev-ref", "HEAD")
}

type revArgs struct {
	repoArgs
	Rev string `arg:"rev"` // The revision; HEAD unless given.
}

// describe returns the nearest annotated tag of a revision, and how far behind it is.
func describe(ctx context.Context, _ *module.Env, a revArgs) (string, error) {
	if err := shell.CheckOperands("the revision", a.Rev); err != nil {
		return "", err
	}
	return a.run(ctx, "describe", "--always", a.Rev)
}

type revisionArgs struct {
	revArgs
	Short bool `arg:"short"` // Abbreviate it.
}

// revision returns the hash of a revision.
func revision(ctx context.Context, _ *module.Env, a revisionArgs) (string, error) {
	if err := shell.CheckOperands("the revision", a.Rev); err != nil {
		return "", err
	}
	if a.Short {
		return a.run(ctx, "rev-parse", "--short", a.Rev)
	}
	return a.run(ctx, "rev-parse", "--verify", a.Rev)
}

func (a repoArgs) names(ctx context.Context, prefix string) ([]string, error) {
	printed, err := a.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", prefix)
	return parseRefs(printed).Under(prefix), err
}

type branchArgs struct {
	repoArgs
	Remote bool `arg:"remote"` // List those of the remotes instead.
}

// listBranches returns the repository's branches.
func listBranches(ctx context.Context, _ *module.Env, a branchArgs) ([]string, error) {
	if a.Remote {
		return a.names(ctx, "refs/remotes/")
	}
	return a.names(ctx, "refs/heads/")
}

// listTags returns the repository's tags.
func listTags(ctx context.Context, _ *module.Env, a repoArgs) ([]string, error) {
	return a.names(ctx, "refs/tags/")
}

type remotesArgs struct {
	repoArgs
	Redact bool `arg:"redact_auth,keyword"` // Hide the credentials in the addresses; true unless given.
}

// remotes returns the fetch and push address of each remote.
func remotes(ctx context.Context, _ *module.Env, a remotesArgs) (map[string]map[string]string, error) {
	printed, err := a.run(ctx, "remote", "--verbose")
	found := map[string]map[string]string{}
	for line := range strings.Lines(printed) {
		name, rest, _ := strings.Cut(line, "\t")
		for _, use := range []string{"fetch", "push"} {
			address, _, ok := strings.Cut(rest, " ("+use+")")
			if a.Redact && isWeb(address) {
				address = fetch.Redact(address)
			}
			if found[name] == nil {
				found[name] = map[string]string{}
			}
			if ok {
				found[name][use] = address
			}
		}
	}
	return found, err
}

// status returns the files that are modified, new, deleted and untracked.
func status(ctx context.Context, _ *module.Env, a repoArgs) (map[string][]string, error) {
	printed, err := a.run(ctx, "status", "-z", "--porcelain", "--no-renames")
	words := map[string]string{"M": "modified", "A": "new", "D": "deleted", "??": "untracked"}
	files := map[string][]string{}
	for _, record := range records(printed) {
		code := strings.TrimSpace(record[:2])
		if word, ok := words[code]; ok {
			code = word
		}
		files[code] = append(files[code], record[3:])
	}
	return files, err
}

type refsArgs struct {
	URL   string `arg:"url,required"` // The repository's address.
	Heads bool   `arg:"heads"`        // Return its branches.
	Tags  bool   `arg:"tags"`         // Return its tags.
	Runner
	access
}

// remoteRefs returns the hash of each reference of a remote repository.
func remoteRefs(ctx context.Context, env *module.Env, a refsArgs) (map[string]string, error) {
	if err := a.Check(a.URL); err != nil {
		return nil, err
	}
	refs, err := a.Open(env, a.URL).Refs(ctx, a.Runner)
	maps.DeleteFunc(refs, func(ref, _ string) bool {
		wanted := a.Heads && strings.HasPrefix(ref, "refs/heads/") || a.Tags && strings.HasPrefix(ref, "refs/tags/")
		return (a.Heads || a.Tags) && !wanted
	})
	return refs, err
}
