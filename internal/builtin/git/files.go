package git

import (
	"os"
	"path/filepath"
	"strings"
)

// This file reads what git would only print from a small file, to spare a program for each. Whatever is not plain is left to git.

// ownFile returns a file of a work tree's own .git folder.
func (r Repo) ownFile(name string) (string, bool) {
	if !r.exact || os.Getenv("GIT_DIR")+os.Getenv("GIT_COMMON_DIR")+os.Getenv("GIT_CONFIG") != "" {
		return "", false
	}
	if _, err := os.Lstat(filepath.Join(r.Dir, ".git", "commondir")); err == nil {
		return "", false
	}
	path := filepath.Join(r.Dir, ".git", name)
	const largest = 64 << 10
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return "", false
	}
	text, err := os.ReadFile(path)
	return string(text), err == nil
}

// plainHead returns the branch that is checked out and its commit, if that is in a file of its own.
func (r Repo) plainHead() (Head, bool) {
	text, _ := r.ownFile("HEAD")
	branch, onBranch := strings.CutPrefix(strings.TrimSuffix(text, "\n"), "ref: refs/heads/")
	if !onBranch || strings.Contains(branch, "..") {
		return Head{}, false
	}
	text, _ = r.ownFile("refs/heads/" + branch)
	commit := strings.TrimSuffix(text, "\n")
	return Head{Commit: commit, Branch: branch}, (len(commit) == 40 || len(commit) == 64) && isHash(commit)
}

// plainSetting returns the last value of a key such as remote.origin.url, if the config is written as git itself writes simple values.
func (r Repo) plainSetting(key string) (value string, ok bool) {
	text, ok := r.ownFile("config")
	if !ok || strings.ContainsAny(text, "\\#;\r") {
		return "", false
	}
	section := ""
	for line := range strings.Lines(text) {
		line = strings.Trim(line, " \t\n")
		name, given, assigns := strings.Cut(line, " = ")
		switch {
		case line == "":
		case line[0] == '[':
			if section, ok = plainSection(line); !ok {
				return "", false
			}
		case !assigns || section == "" || !isWord(name) || strings.ContainsAny(given, "\"\t") || given[0] == ' ':
			return "", false
		case section+strings.ToLower(name) == key:
			value = given
		}
	}
	return value, value != ""
}

// plainSection turns [remote "origin"] into "remote.origin.".
func plainSection(line string) (string, bool) {
	inside, closed := strings.CutSuffix(line[1:], "]")
	name, rest, hasSubsection := strings.Cut(inside, ` "`)
	subsection, quoted := strings.CutSuffix(rest, `"`)
	if !hasSubsection {
		return strings.ToLower(name) + ".", closed && isWord(name)
	}
	return strings.ToLower(name) + "." + subsection + ".", closed && quoted && isWord(name) && !strings.Contains(subsection, `"`)
}

func isWord(text string) bool {
	return text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz") == ""
}
