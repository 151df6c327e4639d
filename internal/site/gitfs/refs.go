package gitfs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Where the cache keeps a remote's refs. Salt's refspecs name the same places.
const (
	branchPrefix = "refs/remotes/origin/"
	tagPrefix    = "refs/tags/"
)

// The values of ref_types.
const (
	byBranch = "branch"
	byTag    = "tag"
	byID     = "sha"
)

// anyEnv, as a pillar's branch, stands for the environment of the run.
const anyEnv = "__env__"

var (
	commitID     = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
	fullCommitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// refs is the commit of each branch and tag of a remote, at one time.
type refs struct {
	Branches map[string]string `json:"branches"`
	Tags     map[string]string `json:"tags"`
}

func newRefs() refs { return refs{map[string]string{}, map[string]string{}} }

// of returns the refs of one of ref_types; sha has none.
func (r refs) of(kind string) map[string]string {
	switch kind {
	case byBranch:
		return r.Branches
	case byTag:
		return r.Tags
	}
	return nil
}

func (r refs) has(name string) bool { return r.Branches[name] != "" || r.Tags[name] != "" }

// names returns the branches and then the tags, each in order.
func (r refs) names() []string {
	return append(slices.Sorted(maps.Keys(r.Branches)), slices.Sorted(maps.Keys(r.Tags))...)
}

// commits returns each commit once, in order.
func (r refs) commits() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Values(r.Branches)), maps.Values(r.Tags)))))
}

// parseRefs reads what git show-ref --dereference prints, in which an annotated tag is followed by its commit.
func parseRefs(listing string) refs {
	found := newRefs()
	for line := range strings.Lines(listing) {
		id, ref, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "^{}"), " ")
		if name, ok := strings.CutPrefix(ref, branchPrefix); ok {
			found.Branches[name] = id
		} else if name, ok := strings.CutPrefix(ref, tagPrefix); ok {
			found.Tags[name] = id
		}
	}
	return found
}

// refsSum returns a sum of the files in which a repository on this machine keeps its refs, or "" if they are not plain to see.
// While it stays the same no ref has moved, and git need not be asked.
func refsSum(dir string) string {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		dir = filepath.Join(dir, ".git")
	}
	if !hostfs.IsFile(filepath.Join(dir, "HEAD")) || !hostfs.IsDir(filepath.Join(dir, "objects")) {
		return ""
	}
	sum := sha256.New()
	for _, name := range []string{"HEAD", "config", "shallow", "refs", "packed-refs", "reftable/tables.list"} {
		top := filepath.Join(dir, name)
		err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil && path == top && hostfs.IsAbsent(err) {
				return nil
			} else if err != nil || entry.IsDir() {
				return err
			}
			content, err := hostfs.ReadText(path)
			_, _ = fmt.Fprintf(sum, "%s\x00%s\x00", strings.TrimPrefix(path, dir), content)
			return err
		})
		if err != nil {
			return ""
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}
