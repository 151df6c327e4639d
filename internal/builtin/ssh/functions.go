package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// authorizedKeys is where a user's keys are by default.
const authorizedKeys = ".ssh/authorized_keys"

func init() {
	module.Register("ssh.auth_keys", module.ReadsHost, listArgs{Config: authorizedKeys}, listKeys)
	module.Register("ssh.set_auth_key", module.ChangesHost, setArgs{Type: "ssh-rsa", Config: authorizedKeys}, setKey)
	module.Register("ssh.rm_auth_key", module.ChangesHost, removeArgs{Config: authorizedKeys}, removeKey)
	module.Register("ssh.host_keys", module.ReadsHost, hostKeysArgs{Dir: hostKeyDir, Private: true, Certificates: true}, hostKeys)
	module.Register("ssh.get_known_host_entries", module.ReadsHost, knownArgs{}, knownEntries)
	module.Register("ssh.recv_known_host_entries", module.ReadsHost, newServer(), receiveEntries)
	module.Register("ssh.set_known_host", module.ChangesHost, setHostArgs{Hash: true, Timeout: newServer().Timeout}, setHost)
}

type listArgs struct {
	User     string `arg:"user"`                  // The user; by default all, in a map.
	Config   string `arg:"config"`                // The file of keys.
	HashType string `arg:"fingerprint_hash_type"` // The hash that fingerprints are made with; sha256 by default.
}

// listKeys returns a user's authorized keys.
func listKeys(ctx context.Context, env *module.Env, a listArgs) (*data.Map, error) {
	listed := new(data.Map)
	if a.User == "" {
		users, err := account.Users()
		for _, u := range users {
			a.User = u.Name
			keys, err := listKeys(ctx, env, a)
			if err != nil {
				env.Log.Warn("the keys of " + u.Name + " are left out: " + err.Error())
				module.MarkFailed(ctx)
			} else if keys.Len() > 0 {
				listed.Set(u.Name, keys)
			}
		}
		return listed, err
	}
	_, text, err := withText(fileOf(a.User, a.Config))
	if errors.Is(err, account.ErrUnknown) {
		return listed, nil
	}
	for _, key := range parseKeys(text) {
		sum, err := fingerprint(key.Blob, a.HashType)
		if err != nil {
			return nil, err
		}
		options := strings.FieldsFunc(key.Options, func(r rune) bool { return r == ',' })
		listed.Set(key.Blob, data.NewMap("enc", key.Type, "comment", key.Comment, "options", options, "fingerprint", sum))
	}
	return listed, err
}

// withText reads a file that has just been looked up.
func withText(file File, err error) (File, string, error) {
	if err != nil {
		return file, "", err
	}
	text, err := file.Read()
	return file, text, err
}

type setArgs struct {
	User    string   `arg:"user,required"` // The user.
	Key     string   `arg:"key,required"`  // The public key, in base 64.
	Type    string   `arg:"enc"`           // The type of key.
	Comment string   `arg:"comment"`       // The key's comment.
	Options []string `arg:"options"`       // The key's options, such as no-pty.
	Config  string   `arg:"config"`        // The file of keys.

	_ struct{} `inert:"cache_keys fingerprint_hash_type"`
}

// setKey authorizes a key, and returns "new", "replace" or "no change".
func setKey(ctx context.Context, _ *module.Env, a setArgs) (string, error) {
	key := Key{Options: strings.Join(a.Options, ","), Type: a.Type, Comment: a.Comment}.Complete(a.Key)
	ctx, unlock := hostfs.Lock(ctx, pathOf(fileOf(a.User, a.Config))...)
	defer unlock()
	file, text, err := withText(fileOf(a.User, a.Config))
	if err = errors.Join(err, key.Check()); err != nil {
		return "", err
	}
	text, edit := withKey(text, key)
	if edit != Kept {
		err = file.Write(ctx, text)
	}
	return [...]string{Kept: "no change", added: "new", replaced: "replace"}[edit], err
}

type removeArgs struct {
	User   string `arg:"user,required"` // The user.
	Key    string `arg:"key,required"`  // The public key, in base 64.
	Config string `arg:"config"`        // The file of keys.

	_ struct{} `inert:"fingerprint_hash_type"`
}

// removeKey withdraws a key, and returns "Key removed" or "Key not present".
func removeKey(ctx context.Context, _ *module.Env, a removeArgs) (string, error) {
	ctx, unlock := hostfs.Lock(ctx, pathOf(fileOf(a.User, a.Config))...)
	defer unlock()
	file, text, err := withText(fileOf(a.User, a.Config))
	if err = cmp.Or(checkOneKey(a.Key), err); err != nil {
		return "", err
	}
	if text, found := withoutKey(text, Key{}.Complete(a.Key).Blob); found {
		return "Key removed", file.Write(ctx, text)
	}
	return "Key not present", nil
}

const hostKeyDir = "/etc/ssh"

type hostKeysArgs struct {
	Dir          string `arg:"keydir"`  // The folder of the host's keys.
	Private      bool   `arg:"private"` // Include the private keys.
	Certificates bool   `arg:"certs"`   // Include the certificates.
}

// hostKeys returns the host's own keys, under names such as "ed25519.pub".
func hostKeys(_ context.Context, env *module.Env, a hostKeysArgs) (map[string]string, error) {
	if a.Dir == hostKeyDir {
		a.Dir = env.SystemPath(a.Dir)
	}
	entries, err := os.ReadDir(a.Dir)
	keys := map[string]string{}
	for _, entry := range entries {
		name, isHostKey := strings.CutPrefix(entry.Name(), "ssh_host_")
		kind, suffix, isKey := strings.Cut(name, "_key")
		if isHostKey && isKey && (suffix == ".pub" || suffix == "" && a.Private || suffix == "-cert.pub" && a.Certificates) {
			content, err := os.ReadFile(filepath.Join(a.Dir, entry.Name()))
			if suffix == "" && errors.Is(err, fs.ErrPermission) {
				return nil, fmt.Errorf("%w: give private=False for the public keys alone", err)
			} else if err != nil {
				return nil, err
			}
			keys[kind+suffix] = strings.TrimSpace(string(content))
		}
	}
	return keys, err
}

type knownArgs struct {
	User     string `arg:"user"`                  // The user; with none, the system's file is read.
	Name     string `arg:"hostname,required"`     // The server's name or address.
	Config   string `arg:"config"`                // The known_hosts file.
	Port     int    `arg:"port"`                  // The server's port.
	HashType string `arg:"fingerprint_hash_type"` // The hash that fingerprints are made with; sha256 by default.
}

// orNull returns keys as Salt reports them, with null for none.
func orNull(keys []hostKey) data.Value {
	if len(keys) == 0 {
		return nil
	}
	return data.From(keys)
}

// knownEntries returns a server's keys from a known_hosts file, or null.
func knownEntries(_ context.Context, env *module.Env, a knownArgs) (data.Value, error) {
	_, text, err := withText(knownHostsOf(env, a.User, a.Config))
	if err != nil {
		return nil, err
	}
	keys, err := Server{Name: a.Name, Port: a.Port, HashType: a.HashType}.KeysIn(text)
	return orNull(keys), err
}

// receiveEntries asks a server for its keys, and returns null if it does not answer.
func receiveEntries(ctx context.Context, _ *module.Env, s Server) (data.Value, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	keys, err := s.scan(ctx)
	return orNull(keys), err
}

type setHostArgs struct {
	User        string `arg:"user"`                  // The user; with none, the system's file is written.
	Name        string `arg:"hostname,required"`     // The server's name or address.
	Fingerprint string `arg:"fingerprint"`           // The fingerprint that one of the server's keys must have.
	Key         string `arg:"key"`                   // The server's public key, of the type enc; the server is then not asked.
	Port        int    `arg:"port"`                  // The server's port.
	Type        string `arg:"enc"`                   // The type of key; by default all that the server has.
	Config      string `arg:"config"`                // The known_hosts file.
	Hash        bool   `arg:"hash_known_hosts"`      // Write the server's name as a hash.
	Timeout     int    `arg:"timeout"`               // Seconds to wait for the server.
	HashType    string `arg:"fingerprint_hash_type"` // The hash that fingerprints are made with; sha256 by default.
}

// setHost stores a server's keys in a known_hosts file. It returns the status "exists" with the keys, or "updated" with the old and new entries.
func setHost(ctx context.Context, env *module.Env, a setHostArgs) (*data.Map, error) {
	trust := Trust{Server{Name: a.Name, Type: a.Type, Port: a.Port, Hash: a.Hash, Timeout: a.Timeout, HashType: a.HashType}, a.Fingerprint, a.Key}
	ctx, unlock := hostfs.Lock(ctx, pathOf(knownHostsOf(env, a.User, a.Config))...)
	defer unlock()
	file, text, err := withText(knownHostsOf(env, a.User, a.Config))
	if err = errors.Join(trust.Validate(), err); err != nil {
		return nil, err
	}
	stored, err := trust.KeysIn(text)
	if err != nil {
		return nil, err
	}
	keys, err := trust.Replacements(ctx, stored)
	if keys == nil {
		return data.NewMap("status", "exists", "keys", blobs(trust.ofType(stored))), err
	}
	return data.NewMap("status", "updated", "old", orNull(stored), "new", keys), file.Write(ctx, trust.WithKeys(text, keys))
}
