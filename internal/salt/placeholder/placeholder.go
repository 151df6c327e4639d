// Package placeholder makes the texts that stand for secrets under --no-decrypt.
//
// A placeholder is the same in every run until what it stands for changes, and is one plain word in YAML and in a shell.
// It is no secret, so the diff of a file that holds one is shown.
package placeholder

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
)

// Setting is the config key that --no-decrypt sets.
const Setting = "no_decrypt"

// Wanted reports whether the options ask for placeholders.
func Wanted(opts *data.Map) bool { return data.Truth(opts.Get(Setting)) }

const (
	prefix     = "placeholder-"
	markerKind = "keys"
	deepest    = 200 // a template can put a value inside itself
)

var pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(prefix + `[a-z]+-[0-9a-f]{12}`) })

func digest(identity []string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.Join(identity, "\x00")))
}

// For returns the placeholder of a secret. kind is a word such as age, and identity is what is public of it: its ciphertext or its path.
func For(kind string, identity ...string) string {
	return fmt.Sprintf("%s%s-%.6x", prefix, kind, digest(identity))
}

// Number is [For] where a number is needed. It would do as a port.
func Number(identity ...string) int64 {
	sum := digest(identity)
	return 10000 + int64(binary.BigEndian.Uint32(sum[:])%55000)
}

// In reports whether a text holds a placeholder.
func In(text string) bool { return strings.Contains(text, prefix) && pattern().MatchString(text) }

// Is reports whether a value is a placeholder and nothing else.
func Is(v data.Value) bool {
	text, _ := v.(string)
	return strings.HasPrefix(text, prefix) && pattern().FindString(text) == text
}

// Map stands for a map whose keys are secret too, such as a file that is encrypted whole. Its one entry is a marker,
// which survives merges, and says that any key which is missing there or further down may be one of that source's.
func Map(identity ...string) *data.Map {
	marker := For(markerKind, identity...)
	return data.NewMap(marker, marker)
}

func markersOf(v data.Value) (markers []string) {
	m, _ := v.(*data.Map)
	for _, key := range m.Keys() {
		if text, _ := key.(string); strings.HasPrefix(text, prefix+markerKind+"-") {
			markers = append(markers, text)
		}
	}
	return markers
}

// Markers returns, sorted, the markers of all the maps in a pillar that [Map] stands for, each after its path.
func Markers(pillar *data.Map) (found []string) {
	var walk func(m *data.Map, path string, depth int)
	walk = func(m *data.Map, path string, depth int) {
		for _, marker := range markersOf(m) {
			found = append(found, path+marker)
		}
		for key, value := range m.All() {
			if inner, ok := value.(*data.Map); ok && depth < deepest {
				walk(inner, path+data.Str(key)+":", depth+1)
			}
		}
	}
	walk(pillar, "", 0)
	slices.Sort(found)
	return found
}

// AtPath returns the placeholder for a path that root lacks, if a source whose keys are unknown may have it.
func AtPath(root data.Value, path []string) (string, bool) {
	var sources []string
	for _, step := range path {
		if sources = append(sources, markersOf(root)...); Is(root) {
			sources = append(sources, data.Str(root))
		}
		root, _ = nested.Step(root, step)
	}
	return For("value", slices.Concat(sources, path)...), len(sources) > 0
}

// Member is [AtPath] for a key that subject lacks. The subject may lie anywhere in the pillar, or outside it.
func Member(pillar *data.Map, subject data.Value, key string) (string, bool) {
	if m, ok := subject.(*data.Map); ok {
		if path, found := pathTo(m, pillar, nil); found {
			return AtPath(pillar, append(path, key))
		}
	}
	return AtPath(subject, []string{key})
}

func pathTo(wanted, from *data.Map, path []string) ([]string, bool) {
	if wanted == from || len(path) > deepest {
		return path, wanted == from
	}
	for key, value := range from.All() {
		if inner, ok := value.(*data.Map); ok {
			if found, ok := pathTo(wanted, inner, append(path, data.Str(key))); ok {
				return found, true
			}
		}
	}
	return nil, false
}
