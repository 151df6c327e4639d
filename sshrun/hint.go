package sshrun

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// hint is the offers that a host took after it had hung up at its MaxAuthTries. They are made first the next time, since
// sshd counts each such hang-up against the address that it came from, and soon refuses that address for a while.
//
// It only orders what would be offered anyway, so no harm comes of a file that is lost, stale or cannot be written.
type hint struct {
	path     string
	accepted []string // hashes of the offers' ids
}

func hashOf(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func loadHint(r *route) hint {
	dir, err := os.UserCacheDir()
	if err != nil {
		return hint{}
	}
	// The number is the version of the format: a hash a line.
	h := hint{path: filepath.Join(dir, "xssh", "logins.1", hashOf(r.user+"@"+r.endpoint()+" "+r.trust.name))}
	if text, err := os.ReadFile(h.path); err == nil {
		h.accepted = strings.Fields(string(text))
	}
	return h
}

func (h hint) has(o offer) bool { return slices.Contains(h.accepted, hashOf(o.id)) }

func (h hint) save(ids []string) {
	var hashes []string
	for _, id := range ids {
		hashes = append(hashes, hashOf(id))
	}
	if slices.Sort(hashes); h.path != "" && !slices.Equal(hashes, h.accepted) && os.MkdirAll(filepath.Dir(h.path), 0o700) == nil {
		_ = os.WriteFile(h.path, []byte(strings.Join(hashes, "\n")+"\n"), 0o600)
	}
}
