package ssh

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// hostKey is a line of a known_hosts file.
type hostKey struct {
	Hostname    string `data:"hostname"`
	Key         string `data:"key"`
	Type        string `data:"enc"`
	Fingerprint string `data:"fingerprint"`
}

// Server is the arguments that name an SSH server and say how to get its keys.
type Server struct {
	Name     string `arg:"name|hostname,required"`        // The server's name or address.
	Type     string `arg:"enc"`                           // The type of key, such as ssh-ed25519; by default all that the server has.
	Port     int    `arg:"port"`                          // The server's port.
	Hash     bool   `arg:"hash_known_hosts"`              // Write the server's name as a hash.
	Timeout  int    `arg:"timeout"`                       // Seconds to wait for the server.
	HashType string `arg:"fingerprint_hash_type,keyword"` // The hash that fingerprints are made with; sha256 by default.
}

// newServer returns a Server with Salt's defaults.
func newServer() Server { return Server{Hash: true, Timeout: 5} }

// Validate refuses a name that would be read as an option or as several words.
func (s Server) Validate() error {
	if s.Name == "" || s.Name[0] == '-' || strings.ContainsAny(s.Name, " \t\r\n") {
		return fmt.Errorf("%q cannot be the name of a server", s.Name)
	}
	return nil
}

// knownHostsOf returns a user's known_hosts file, or with no user the system's.
func knownHostsOf(env *module.Env, user, path string) (File, error) {
	if user != "" {
		return fileOf(user, cmp.Or(path, ".ssh/known_hosts"))
	}
	if path = cmp.Or(path, env.SystemPath("/etc/ssh/ssh_known_hosts")); !filepath.IsAbs(path) {
		return File{}, errors.New("without a user, config must be an absolute path")
	}
	return File{Path: path}, nil
}

// label returns the server's name as a known_hosts file has it.
func (s Server) label() string {
	if s.Port == 0 || s.Port == 22 {
		return strings.ToLower(s.Name)
	}
	return fmt.Sprintf("[%s]:%d", strings.ToLower(s.Name), s.Port)
}

func hashName(name string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(name))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// parse reads a line, if it is about this server.
func (s Server) parse(line string) (hostKey, bool) {
	words := strings.Fields(line)
	if len(words) < 3 || words[0][0] == '#' || words[0][0] == '@' {
		return hostKey{}, false
	}
	ours := strings.EqualFold(words[0], s.label()) || slices.Contains(strings.Split(strings.ToLower(words[0]), ","), s.label())
	if parts := strings.Split(words[0], "|"); len(parts) == 4 {
		salt, _ := base64.StdEncoding.DecodeString(parts[2])
		ours = hashName(s.label(), salt) == words[0]
	}
	return hostKey{Hostname: words[0], Type: words[1], Key: words[2]}, ours
}

// wants reports whether a key is of the type asked for.
func (s Server) wants(key hostKey) bool {
	// ssh-keyscan takes a list, and the name of a signature for the type of key that makes it.
	return s.Type == "" || slices.ContainsFunc(strings.Split(s.Type, ","), func(name string) bool {
		return key.Type == fullType(name) || name == "ecdsa" && strings.HasPrefix(key.Type, "ecdsa-") ||
			key.Type == "ssh-rsa" && strings.HasPrefix(name, "rsa-sha2-")
	})
}

// KeysIn returns the server's keys, of any type, in the text of a known_hosts file.
func (s Server) KeysIn(text string) ([]hostKey, error) {
	var keys []hostKey
	for line := range strings.Lines(text) {
		if key, ours := s.parse(line); ours && (Key{Type: key.Type, Blob: key.Key}).Check() == nil {
			var err error
			if key.Fingerprint, err = fingerprint(key.Key, s.HashType); err != nil {
				return nil, err
			}
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// given returns the entry for a key that is known beforehand.
func (s Server) given(blob string) ([]hostKey, error) {
	if err := (Key{Type: fullType(s.Type), Blob: blob}).Check(); err != nil {
		return nil, err
	}
	return s.entries(s.label() + " " + fullType(s.Type) + " " + blob)
}

func (s Server) entries(text string) ([]hostKey, error) {
	keys, err := s.KeysIn(text)
	for i := range keys {
		if s.Hash {
			keys[i].Hostname = hashName(s.label(), []byte(rand.Text()[:sha1.Size]))
		}
	}
	return keys, err
}

// scan asks the server for its keys. It returns none if the server does not answer.
func (s Server) scan(ctx context.Context) ([]hostKey, error) {
	argv := []string{"ssh-keyscan", "-T", strconv.Itoa(s.Timeout), "-p", strconv.Itoa(cmp.Or(s.Port, 22))}
	if s.Type != "" {
		argv = append(argv, "-t", s.Type)
	}
	result, err := shell.Command{Argv: append(argv, s.Name)}.Run(ctx)
	if err != nil {
		return nil, err
	}
	return s.entries(result.Stdout)
}

// WithKeys returns a known_hosts file in which these keys replace the server's present ones of the wanted type.
func (s Server) WithKeys(text string, keys []hostKey) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if key, ours := s.parse(line); !ours || !s.wants(key) {
			kept.WriteString(line)
		}
	}
	text = kept.String()
	for _, key := range keys {
		text = textedit.Ended(text) + key.Hostname + " " + key.Type + " " + key.Key + "\n"
	}
	return text
}
