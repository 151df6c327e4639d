package git

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
)

var updateSubmodules = []string{"submodule", "update", "--init", "--recursive"}

// planSubmodules updates them after a move, or if they have fallen behind.
func (j job) planSubmodules(ctx context.Context, moves bool) error {
	if moves {
		j.add("update the submodules", updateSubmodules...)
		return nil
	}
	status, err := j.repo.Run(ctx, "submodule", "status", "--recursive")
	if err != nil {
		return err
	}
	for line := range strings.Lines(status) {
		if line[0] != '-' && line[0] != '+' {
			continue
		}
		_, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if described := strings.LastIndex(path, " ("); line[0] == '+' && described >= 0 {
			path = path[:described]
		}
		if !j.isLeftAlone(ctx, filepath.Join(j.repo.Dir, path)) {
			j.add("update the submodules", updateSubmodules...).Reports("submodules", "updated")
			break
		}
	}
	return nil
}

// isLeftAlone reports whether a submodule has "update = none", with which git passes over it.
func (j job) isLeftAlone(ctx context.Context, dir string) bool {
	// What git cannot answer here, the update will report.
	ask := func(repo Repo, args ...string) string {
		answer, _ := repo.Run(ctx, args...)
		return answer
	}
	top, prefix, found := strings.Cut(ask(j.runner.In(filepath.Dir(dir)), "rev-parse", "--show-toplevel", "--show-prefix"), "\n")
	if !found {
		return false
	}
	parent := j.runner.In(top)
	for _, record := range records(ask(parent, "config", "--null", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)) {
		if key, path, _ := strings.Cut(record, "\n"); path == prefix+filepath.Base(dir) {
			key = strings.TrimSuffix(key, "path") + "update"
			return cmp.Or(ask(parent, "config", "--get", key), ask(parent, "config", "--file", ".gitmodules", "--get", key)) == "none"
		}
	}
	return false
}
