package pip

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// askingIndex runs a pip that looks for the newest versions, and fails if an index did not answer. pip itself
// passes over such an index, finds nothing newer and succeeds, and says so only in its full log.
// The pinned packages need no index to be known as up to date.
func (p Pip) askingIndex(pinned []string, run func(logOption string) (string, error)) (string, error) {
	log := p.Log
	if rest, ok := strings.CutPrefix(log, "~/"); ok {
		log = hostfs.Expand("~" + p.User + "/" + rest)
	}
	if log == "" {
		dir, err := os.MkdirTemp("", "xssh-pip-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		if err := lend(dir, nil, p.User); err != nil {
			return "", err
		}
		log = filepath.Join(dir, "log")
	}
	var start int64 // pip appends
	if info, err := os.Stat(p.path(log)); err == nil {
		start = info.Size()
	}
	printed, err := run("--log=" + log)
	if err != nil {
		return printed, err
	}
	logged, err := readFrom(p.path(log), start)
	return printed, cmp.Or(err, unanswered(logged, pinned))
}

// readFrom returns what a regular file holds after an offset.
func readFrom(path string, offset int64) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.NewSectionReader(file, offset, 1<<62))
	return string(content), err
}

// unanswered returns an error for the first page that pip's log says it could not fetch.
func unanswered(log string, pinned []string) error {
	several := false
	for line := range strings.Lines(log) {
		if strings.Contains(line, " location(s) to search ") {
			several = !strings.Contains(line, " 1 location(s) ")
		}
		_, failure, failed := strings.Cut(strings.TrimSpace(line), "Could not fetch URL ")
		page, why, _ := strings.Cut(strings.TrimSuffix(failure, " - skipping"), ": ")
		// An index need not have every package, and one that is kept in S3 says so with 403.
		lacks := strings.HasPrefix(why, "404 ") || several && strings.HasPrefix(why, "403 ")
		if failed && !lacks && !slices.Contains(pinned, normalize(path.Base(page))) {
			return fmt.Errorf("cannot tell the newest versions, since pip could not fetch %s: %s", page, why)
		}
	}
	return nil
}

// pinned returns the packages that the job asks for at one exact version.
func (j *Job) pinned() (names []string) {
	for _, r := range slices.Concat(j.Wanted, j.files.listed) {
		if slices.ContainsFunc(r.conditions, condition.exact) {
			names = append(names, r.Name)
		}
	}
	return names
}
