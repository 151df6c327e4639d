package ssh

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/salt/fetch"
)

// Key is a line of an authorized_keys file.
type Key struct {
	Options, Type, Blob, Comment string
}

func isKeyType(word string) bool {
	word = strings.TrimPrefix(word, "sk-")
	return strings.HasPrefix(word, "ssh-") || strings.HasPrefix(word, "ecdsa-") || strings.HasPrefix(word, "rsa-sha2-")
}

func cutWord(text string) (word, rest string) {
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// parseKey reads "[OPTIONS] TYPE BLOB [COMMENT]". Options may quote anything, a key type too.
func parseKey(line string) (Key, bool) {
	line = strings.TrimSpace(line)
	quoted := false
	for i := 0; i < len(line) && line[0] != '#'; i++ {
		switch {
		case line[i] == '\\':
			i++
		case line[i] == '"':
			quoted = !quoted
		case !quoted && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t'):
			if word, rest := cutWord(line[i:]); isKeyType(word) && rest != "" {
				blob, comment := cutWord(rest)
				return Key{Options: strings.TrimSpace(line[:i]), Type: word, Blob: blob, Comment: comment}, true
			}
		}
	}
	return Key{}, false
}

// parseKeys returns the well-formed keys in a file.
func parseKeys(text string) []Key {
	var keys []Key
	for line := range strings.Lines(text) {
		if key, ok := parseKey(line); ok && key.Check() == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// Complete reads a whole line, or "BLOB [COMMENT]". What the text lacks is taken from k.
func (k Key) Complete(text string) Key {
	given, ok := parseKey(text)
	if !ok {
		given.Blob, given.Comment = cutWord(strings.TrimSpace(text))
	}
	return Key{cmp.Or(given.Options, k.Options), fullType(cmp.Or(given.Type, k.Type)), given.Blob, strings.TrimSpace(cmp.Or(given.Comment, k.Comment))}
}

// fullType expands Salt's short names for key types.
func fullType(name string) string {
	switch name {
	case "r", "rsa":
		return "ssh-rsa"
	case "d", "dsa", "dss":
		return "ssh-dss"
	case "e", "ecdsa":
		return "ecdsa-sha2-nistp256"
	case "ed25519":
		return "ssh-ed25519"
	}
	return name
}

// Check refuses a key that sshd could not read, or that would not stay on its line.
func (k Key) Check() error {
	if _, err := base64.StdEncoding.DecodeString(k.Blob); err != nil || k.Blob == "" {
		return errors.New("the public key is not in base 64")
	}
	if !isKeyType(k.Type) {
		return fmt.Errorf("%q is not a type of key", k.Type)
	}
	if again, _ := parseKey(k.String()); again.Blob != k.Blob || strings.ContainsAny(k.String(), "\r\n") {
		return errors.New("the key, its options and its comment must make one line, with every quote closed")
	}
	return nil
}

// checkOneKey refuses several lines, of which only the first would be withdrawn.
func checkOneKey(text string) error {
	if strings.ContainsAny(strings.TrimSpace(text), "\r\n") {
		return errors.New("give one key, on one line")
	}
	return nil
}

// String returns the key's line. As in Salt, one without a comment ends in a space.
func (k Key) String() string {
	return strings.TrimLeft(k.Options+" "+k.Type+" "+k.Blob+" "+k.Comment, " ")
}

func (k Key) same(other Key) bool {
	return slices.Equal(strings.Fields(k.Comment), strings.Fields(other.Comment)) && k.Options == other.Options && k.Type == other.Type
}

// Edit is what setting a key did.
type Edit int

// The edits, from the least to the greatest.
const (
	Kept Edit = iota
	added
	replaced
)

// withKey returns an authorized_keys file that has the key as given.
func withKey(text string, key Key) (string, Edit) {
	edit := added
	edited := rewrite(text, key.Blob, func(old Key) string {
		if !old.same(key) {
			edit = replaced
		} else if edit == added {
			edit = Kept
		}
		return key.String() + "\n"
	})
	switch edit {
	case added:
		return textedit.Ended(text) + key.String() + "\n", edit
	case replaced:
		return edited, edit
	}
	return text, edit
}

// withoutKey returns an authorized_keys file that lacks the key, and whether it had it.
func withoutKey(text, blob string) (string, bool) {
	found := false
	edited := rewrite(text, blob, func(Key) string { found = true; return "" })
	if !found {
		return text, false
	}
	return edited, true
}

// withOnlyKeys returns an authorized_keys file that lacks all other keys, and those that it had.
// A key that [Key.Check] refuses goes too, since sshd may accept it.
func withOnlyKeys(text string, keys []Key) (edited string, removed []string) {
	edited = text
	for line := range strings.Lines(text) {
		if old, ok := parseKey(line); ok && !slices.ContainsFunc(keys, func(key Key) bool { return key.Blob == old.Blob }) {
			edited, _ = withoutKey(edited, old.Blob)
			removed = append(removed, old.Blob)
		}
	}
	return edited, removed
}

// rewrite replaces the lines that have a key. Like Salt, it trims the others and drops the empty ones.
func rewrite(text, blob string, replacement func(old Key) string) string {
	var edited strings.Builder
	for line := range strings.Lines(text) {
		if key, ok := parseKey(line); ok && key.Blob == blob {
			edited.WriteString(replacement(key))
		} else if line = strings.TrimSpace(line); line != "" {
			edited.WriteString(line + "\n")
		}
	}
	return edited.String()
}

// fingerprint returns the hash of a key in Salt's form, pairs of hex digits with colons.
func fingerprint(blob, hashType string) (string, error) {
	sum, err := fetch.SumOf(strings.ToLower(cmp.Or(hashType, "sha256")), base64.NewDecoder(base64.StdEncoding, strings.NewReader(blob)))
	var pairs []string
	for pair := range slices.Chunk([]byte(sum.Hex), 2) {
		pairs = append(pairs, string(pair))
	}
	return strings.Join(pairs, ":"), err
}
