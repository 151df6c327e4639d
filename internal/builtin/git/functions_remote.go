package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// The functions that have to do with other repositories.
func init() {
	module.Register("git.clone", module.ChangesHost, cloneArgs{}, cloneRepo)
	module.Register("git.fetch", module.ChangesHost, fetchArgs{}, fetchRefs)
	module.Register("git.pull", module.ChangesHost, plainArgs{}, pull)
	module.Register("git.push", module.ChangesHost, pushArgs{}, push)
	module.Register("git.submodule", module.ChangesHost, submoduleArgs{}, submodule)
	module.Register("git.ls_remote", module.ReadsHost, lsRemoteArgs{Remote: "origin"}, lsRemote)
	module.Register("git.remote_get", module.ReadsHost, remoteGetArgs{Remote: "origin", Redact: true}, remoteGet)
	module.Register("git.remote_set", module.ChangesHost, remoteSetArgs{Remote: "origin"}, remoteSet)
}

// keys is the arguments that open a remote which the repository already names.
type keys struct {
	Identity []string `arg:"identity,keyword"` // SSH private keys without a passphrase, as paths or salt:// URLs.
	Saltenv  string   `arg:"saltenv,keyword"`  // The environment of those URLs.
}

func (a repoArgs) with(ctx context.Context, env *module.Env, k keys, i invocation) (string, error) {
	way := access{Identity: k.Identity}
	if err := way.Check("origin"); err != nil {
		return "", err
	}
	i.remote.identity, i.remote.env = k.Identity, env.InSaltenv(k.Saltenv)
	return a.do(ctx, i)
}

// addressArgs is the arguments that open a remote by its address.
type addressArgs struct {
	access
	Saltenv string `arg:"saltenv,keyword"` // The environment of identities that are salt:// URLs.
}

type cloneArgs struct {
	repoArgs
	URL  string `arg:"url,required"` // The repository's address.
	Name string `arg:"name"`         // Clone into a folder of this name in cwd, and not into cwd itself.
	passed
	addressArgs
}

// cloneRepo clones a repository.
func cloneRepo(ctx context.Context, env *module.Env, a cloneArgs) (bool, error) {
	if err := errors.Join(a.check(), a.Check(a.URL)); err != nil {
		return false, err
	}
	// git makes the folders that are missing. One that is there is where a relative address starts.
	from, into := "/", a.Dir
	if a.Name != "" && hostfs.IsDir(a.Dir) {
		from, into = a.Dir, a.Name
	} else if strings.HasPrefix(a.Name, "/") {
		into = a.Name
	} else if a.Name != "" {
		into += "/" + a.Name
	}
	source := a.Open(env.InSaltenv(a.Saltenv), a.URL)
	return done(invocation{passed: a.passed, verb: verb("clone"), paths: []string{source.URL, into}, remote: source}.in(ctx, a.In(from)))
}

type fetchArgs struct {
	repoArgs
	Remote   string    `arg:"remote"`   // The remote's name or address; the current branch's unless given.
	Force    bool      `arg:"force"`    // Also take references that have been rewritten.
	Refspecs arg.Words `arg:"refspecs"` // What to fetch.
	passed
	keys
}

// fetchRefs fetches, and returns the branches and tags that are new or have moved.
func fetchRefs(ctx context.Context, env *module.Env, a fetchArgs) (*data.Map, error) {
	source := access{}.Open(env, a.Remote)
	printed, err := a.with(ctx, env, a.keys, invocation{
		passed: a.passed, verb: verb("fetch", when(a.Force, "--force")), operands: append([]string{source.URL}, a.Refspecs...), chatty: true, remote: source,
	})
	return fetchedRefs(printed), err
}

// fetchedRefs reads the table that git fetch prints.
func fetchedRefs(printed string) *data.Map {
	row := regexp.MustCompile(`(?m)^ . (\[[a-z ]+\]|([0-9a-f]+)\.\.\.?([0-9a-f]+)) +(\S+) +->`)
	headings := map[string]string{"[new branch]": "new branches", "[new tag]": "new tags", "[tag update]": "updated tags"}
	named, moved := map[string][]string{}, new(data.Map)
	for _, cells := range row.FindAllStringSubmatch(printed, -1) {
		if heading, ok := headings[cells[1]]; ok {
			named[heading] = append(named[heading], cells[4])
		} else if cells[2] != "" {
			moved.Set(cells[4], data.NewMap("old", cells[2], "new", cells[3]))
		}
	}
	result := data.From(named).(*data.Map)
	if moved.Len() > 0 {
		result.Set("updated branches", moved)
	}
	return result
}

// pull runs git pull, and returns what it printed.
func pull(ctx context.Context, env *module.Env, a plainArgs) (string, error) {
	return a.with(ctx, env, a.keys, invocation{passed: a.passed, verb: verb("pull")})
}

type pushArgs struct {
	repoArgs
	Remote string `arg:"remote"` // The remote's name or address.
	Ref    string `arg:"ref"`    // What to push.
	passed
	keys
}

// push runs git push, and returns what it printed.
func push(ctx context.Context, env *module.Env, a pushArgs) (string, error) {
	if a.Ref != "" && a.Remote == "" {
		return "", errors.New(`"ref" needs a "remote"`)
	}
	target := access{}.Open(env, a.Remote)
	return a.with(ctx, env, a.keys, invocation{passed: a.passed, verb: verb("push"), operands: []string{target.URL, a.Ref}, remote: target})
}

type submoduleArgs struct {
	repoArgs
	Command string `arg:"command,required"` // The subcommand, such as update.
	passed
	keys
}

// submodule runs git submodule, and returns what it printed.
func submodule(ctx context.Context, env *module.Env, a submoduleArgs) (string, error) {
	return a.with(ctx, env, a.keys, invocation{passed: a.passed, verb: []string{"submodule", a.Command}})
}

type lsRemoteArgs struct {
	Dir    string `arg:"cwd"`    // A folder of the repository, if the remote is given by name.
	Remote string `arg:"remote"` // The remote's name or address; origin unless given.
	Ref    string `arg:"ref"`    // Only the references that match this.
	passed
	Runner
	addressArgs
}

// lsRemote returns the hash of each reference of a remote.
func lsRemote(ctx context.Context, env *module.Env, a lsRemoteArgs) (map[string]string, error) {
	if err := a.Check(a.Remote); err != nil {
		return nil, err
	}
	source := a.Open(env.InSaltenv(a.Saltenv), a.Remote)
	printed, err := repoArgs{cmp.Or(a.Dir, "/"), a.Runner}.do(ctx, invocation{passed: a.passed, verb: verb("ls-remote"), operands: []string{source.URL, a.Ref}, remote: source})
	return parseRefs(printed), err
}

type remoteGetArgs struct {
	repoArgs
	Remote string `arg:"remote"`              // The remote's name; origin unless given.
	Redact bool   `arg:"redact_auth,keyword"` // Hide the credentials in the addresses; true unless given.
}

// remoteGet returns the fetch and push address of a remote.
func remoteGet(ctx context.Context, env *module.Env, a remoteGetArgs) (map[string]string, error) {
	all, err := remotes(ctx, env, remotesArgs{a.repoArgs, a.Redact})
	if err == nil && all[a.Remote] == nil {
		err = fmt.Errorf("the repository at %s has no remote called %q", a.Dir, a.Remote)
	}
	return all[a.Remote], err
}

type remoteSetArgs struct {
	repoArgs
	URL      string `arg:"url,required"`            // The address to fetch from.
	Remote   string `arg:"remote"`                  // The remote's name; origin unless given.
	WebUser  string `arg:"https_user,keyword"`      // The user to store in it.
	WebPass  string `arg:"https_pass,keyword"`      // The password to store in it.
	PushURL  string `arg:"push_url,keyword"`        // The address to push to, if that is another.
	PushUser string `arg:"push_https_user,keyword"` // The user to store in that.
	PushPass string `arg:"push_https_pass,keyword"` // The password to store in that.
}

// remoteSet adds a remote or changes its addresses, and returns them.
func remoteSet(ctx context.Context, env *module.Env, a remoteSetArgs) (map[string]string, error) {
	fetchURL, err := withLogin(a.URL, a.WebUser, a.WebPass)
	pushURL := ""
	if err == nil && a.PushURL+a.PushUser+a.PushPass != "" {
		pushURL, err = withLogin(a.PushURL, a.PushUser, a.PushPass)
	}
	if err != nil {
		return nil, err
	}
	file := config{Repo: a.Dir, Runner: a.Runner}
	ctx, unlock := hostfs.Lock(ctx, file.Edits(env)...)
	defer unlock()
	all, err := remotes(ctx, env, remotesArgs{repoArgs: a.repoArgs})
	if err == nil && all[a.Remote] == nil {
		bare, _ := cutLogin(fetchURL)
		_, err = a.do(ctx, invocation{verb: verb("remote add"), operands: []string{a.Remote, bare}})
	}
	if err == nil {
		err = file.Set(ctx, "remote."+a.Remote+".url", []string{fetchURL})
	}
	pushKey := "remote." + a.Remote + ".pushurl"
	if err == nil && pushURL != "" {
		err = file.Set(ctx, pushKey, []string{pushURL})
	} else if err == nil {
		if err = file.Unset(ctx, pushKey, ""); shell.Exited(err, noSuchSetting) != nil {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	return remoteGet(ctx, env, remoteGetArgs{a.repoArgs, a.Remote, true})
}

// noSuchSetting is the exit status of git config for a key that it cannot unset.
const noSuchSetting = 5

func withLogin(address, user, password string) (string, error) {
	if err := (access{HTTPSUser: user, HTTPSPass: password}).Check(address); err != nil || user+password == "" {
		return address, err
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	if parsed.User = url.User(user); password != "" {
		parsed.User = url.UserPassword(user, password)
	}
	return parsed.String(), nil
}
