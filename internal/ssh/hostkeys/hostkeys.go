// Package hostkeys reads and extends OpenSSH's known_hosts files.
//
// Unlike x/crypto's reader it skips a line that it cannot use, as ssh does,
// finds plain names through an index, and sees the keys that it has added.
package hostkeys

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/ssh/sshconfig"
)

// The markers that may start a line.
const (
	Authority = "@cert-authority"
	Revoked   = "@revoked"
)

// Entry is a key that a file holds for a host.
type Entry struct {
	Marker string
	Key    ssh.PublicKey
	Pos    diag.Pos
}

// File is one known_hosts file. It is safe for concurrent use.
type File struct {
	path string

	mu           sync.RWMutex
	lines        int
	unterminated bool
	converted    bool // it is in UTF-16, so a line that is added could not be read back
	byName       map[string][]*record
	unindexed    []*record // hashed names and patterns
}

type record struct {
	marker, key string
	line        int
	patterns    []string
	salt, hash  []byte
}

// Load reads a file. One that is missing, or in a folder that is closed to this user, is empty.
func Load(path string) (*File, error) {
	content, err := os.ReadFile(path)
	if _, unseen := os.Stat(path); err != nil && unseen == nil {
		return nil, err
	}
	text := textenc.Decode(string(content))
	f := Parse(path, text)
	f.converted = !strings.HasSuffix(string(content), text)
	return f, nil
}

// Parse reads the text of a file.
func Parse(path, text string) *File {
	f := &File{path: path, byName: map[string][]*record{}}
	for line := range strings.Lines(text) {
		f.index(line)
		f.unterminated = !strings.HasSuffix(line, "\n")
	}
	return f
}

func (f *File) index(line string) {
	f.lines++
	r := &record{line: f.lines}
	fields := strings.Fields(line)
	if len(fields) > 0 && (fields[0] == Authority || fields[0] == Revoked) {
		r.marker, fields = fields[0], fields[1:]
	}
	if len(fields) < 3 || fields[0][0] == '#' || fields[0][0] == '@' {
		return
	}
	r.key = fields[2]
	names := strings.Split(strings.ToLower(fields[0]), ",")
	switch hashed, isHashed := strings.CutPrefix(fields[0], "|1|"); {
	case isHashed:
		salt, hash, _ := strings.Cut(hashed, "|")
		r.salt, r.hash = decode(salt), decode(hash)
		f.unindexed = append(f.unindexed, r)
	case sshconfig.IsPattern(fields[0]):
		r.patterns = names
		f.unindexed = append(f.unindexed, r)
	default:
		for _, name := range names {
			f.byName[name] = append(f.byName[name], r)
		}
	}
}

// decode returns nil for damaged text, which then matches nothing.
func decode(text string) []byte {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil
	}
	return decoded
}

func (r *record) matches(name string) bool {
	if r.patterns != nil {
		return sshconfig.MatchList(r.patterns, name)
	}
	mac := hmac.New(sha1.New, r.salt)
	mac.Write([]byte(name))
	return hmac.Equal(mac.Sum(nil), r.hash)
}

// Lookup returns the entries for a name, which is "host" or "[host]:port".
func (f *File) Lookup(name string) []Entry {
	name = strings.ToLower(name)
	f.mu.RLock()
	defer f.mu.RUnlock()
	records := slices.Clone(f.byName[name])
	for _, r := range f.unindexed {
		if r.matches(name) {
			records = append(records, r)
		}
	}
	var entries []Entry
	for _, r := range records {
		if key, err := ssh.ParsePublicKey(decode(r.key)); err == nil {
			entries = append(entries, Entry{r.marker, key, diag.Pos{File: f.path, Line: r.line}})
		}
	}
	return entries
}

// Names returns the hosts that the file spells out, each with the line that first does.
func (f *File) Names() map[string]diag.Pos {
	f.mu.RLock()
	defer f.mu.RUnlock()
	names := map[string]diag.Pos{}
	for name, records := range f.byName {
		if i := slices.IndexFunc(records, func(r *record) bool { return r.marker == "" }); i >= 0 && name != "" {
			names[name] = diag.Pos{File: f.path, Line: records[i].line}
		}
	}
	return names
}

// Add records a host's key. It is remembered even if the file cannot be written.
func (f *File) Add(name string, key ssh.PublicKey, hashName bool) error {
	if name = strings.ToLower(name); sshconfig.IsPattern(name) || strings.ContainsAny(name, ", \t\r\n#@|") {
		return errors.New("the name has characters that mean something in known_hosts")
	}
	if hashName {
		name = knownhosts.HashHostname(name)
	}
	line := name + " " + string(ssh.MarshalAuthorizedKey(key))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.index(line)
	if f.converted {
		return errors.New(f.path + " is in UTF-16; save it as UTF-8")
	}
	if f.unterminated {
		line, f.unterminated = "\n"+line, false
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	// One write in append mode stays whole beside those of other processes.
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = out.WriteString(line)
	return errors.Join(err, out.Close())
}
