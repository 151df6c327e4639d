package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/runner/record"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("file.blame", module.ReadsHost, blameArgs{}, blame, module.NoPillar, module.Volatile)
	module.Register("state.history", module.ReadsHost, historyArgs{Count: 10}, history, module.NoPillar, module.Volatile)
	module.Register("file.edited_since", module.ReadsHost, editedArgs{}, editedSince, module.NoPillar, module.Volatile, module.UserData)
}

func hostRecord(stateDir, rootDir string) record.Record {
	return record.Record{Dirs: stateDirs(stateDir, rootDir, "history")}
}

func recordedChanges(env *module.Env) ([]record.Change, error) {
	return hostRecord(optionsOf(env).StateDir, scopeOf(env)).Changes()
}

type blameArgs struct {
	Path string `arg:"path,required"` // A file, folder or link, which need no longer exist.
}

// blame tells which run and state last changed a path, from the host's own record, and as edited_since whether something else has changed it since.
func blame(_ context.Context, env *module.Env, a blameArgs) (*data.Map, error) {
	path, err := hostfs.Absolute(a.Path)
	if err != nil {
		return nil, err
	}
	changes, err := recordedChanges(env)
	if err != nil {
		return nil, err
	}
	change, edited := record.NewIndex(changes).Blame(path)
	if change == nil {
		return nil, fmt.Errorf("this user's history on the host has no change to %s; what a command or a package writes is not recorded", path)
	}
	answer := data.NewMap("path", path)
	answer.Update(describeRun(*change))
	if change.Remote != "" { // the commit must be the one that has the line
		answer.Update(data.NewMap("commit", change.RemoteCommit, "dirty", false, "remote", change.Remote))
	}
	answer.Update(describeState(*change))
	answer.Set("edited_since", edited)
	return answer, nil
}

func describeRun(c record.Change) *data.Map {
	return data.NewMap("run", c.Run, "time", c.Time, "function", c.Function, "user", c.User, "controller", c.Controller, "commit", orNull(c.Commit), "dirty", c.Dirty)
}

func describeState(c record.Change) *data.Map {
	return data.NewMap("id", c.ID, "state", c.State, "sls", orNull(c.SLS), "line", orNull(c.Line), "failed", c.Failed)
}

func orNull(text string) data.Value {
	if text == "" {
		return nil
	}
	return text
}

type historyArgs struct {
	Count int    `arg:"count"`        // How many runs to show; 0 for all.
	Path  string `arg:"path,keyword"` // Show only the changes to this path, or below it.
}

// history lists the runs that have changed the host, the latest first, each with its states and their paths.
func history(_ context.Context, env *module.Env, a historyArgs) (*data.List, error) {
	var wanted []string
	if a.Count < 0 {
		return nil, errors.New("count must not be negative")
	} else if a.Path != "" {
		path, err := hostfs.Absolute(a.Path)
		if err != nil {
			return nil, err
		}
		wanted = record.Names(path)
	}
	changes, err := recordedChanges(env)
	runs, statesOf := new(data.List), map[string]*data.List{}
	for _, change := range slices.Backward(changes) {
		paths := slices.DeleteFunc(slices.Sorted(maps.Keys(change.Paths)), func(path string) bool {
			return wanted != nil && !slices.ContainsFunc(wanted, func(name string) bool { return change.Touches(path, name) })
		})
		if wanted != nil && len(paths) == 0 || statesOf[change.Run] == nil && len(runs.Items) == a.Count && a.Count > 0 {
			continue
		}
		if statesOf[change.Run] == nil {
			run := describeRun(change)
			statesOf[change.Run] = new(data.List)
			run.Set("changes", statesOf[change.Run])
			runs.Append(run)
		}
		described := describeState(change)
		if described.Set("paths", paths); change.MorePaths > 0 {
			described.Set("more_paths", change.MorePaths)
		}
		if change.Remote != "" {
			described.Update(data.NewMap("remote", change.Remote, "remote_commit", change.RemoteCommit))
		}
		statesOf[change.Run].Append(described)
	}
	for _, states := range statesOf {
		slices.Reverse(states.Items)
	}
	return runs, err
}

type editedArgs struct {
	Paths []string `arg:"paths"`       // Files, folders or links.
	IDs   []string `arg:"ids,keyword"` // State ids, each of which stands for all the paths that it has changed.
}

// editedSince tells whether something other than a state has changed each path since a state last did. It gives null for one that no state has changed.
func editedSince(_ context.Context, env *module.Env, a editedArgs) (*data.Map, error) {
	changes, err := recordedChanges(env)
	if err != nil {
		return nil, err
	}
	index, answers := record.NewIndex(changes), new(data.Map)
	for _, given := range a.Paths {
		path, err := hostfs.Absolute(given)
		if err != nil {
			return nil, err
		}
		answers.Set(given, nil)
		if change, edited := index.Blame(path); change != nil {
			answers.Set(given, edited)
		}
	}
	for _, id := range a.IDs {
		if !answers.Has(id) {
			answers.Set(id, nil)
		}
		for path := range index.PathsOf(id) {
			if _, edited := index.Blame(path); answers.Get(id) != true {
				answers.Set(id, edited)
			}
		}
	}
	return answers, nil
}
