package ssh

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	defaults := keyring{Type: "ssh-rsa", Config: authorizedKeys}
	state.Register("ssh_auth.present", KeyPresent{keys: keys{keyring: defaults}}, state.Undoable)
	state.Register("ssh_auth.absent", KeyAbsent{keys: keys{keyring: defaults}}, state.Undoable)
	state.Register("ssh_auth.manage", KeysManaged{keyring: defaults}, state.Undoable)
}

// keyring is the arguments that name a user's authorized_keys file, and fill in what a key leaves out.
type keyring struct {
	User    string   `arg:"user,required"` // The user who is logged in as.
	Type    string   `arg:"enc"`           // The type of a key that names none.
	Comment string   `arg:"comment"`       // The comment of a key that has none.
	Options []string `arg:"options"`       // The key's options, such as no-pty.
	Config  string   `arg:"config"`        // The file of keys, relative to the home; it may have %h and %u.

	_ struct{} `inert:"fingerprint_hash_type" unknown:"warn"`
}

// Edits implements [state.Editor].
func (r keyring) Edits(*module.Env) []string { return pathOf(fileOf(r.User, r.Config)) }

func (r keyring) complete(text string) Key {
	return Key{Options: strings.Join(r.Options, ","), Type: r.Type, Comment: r.Comment}.Complete(text)
}

// edit plans a change to the file. The function returns the new text, and notes what to report.
func (r keyring) edit(env *module.Env, change func(text string, changes *data.Map) string) (*state.Plan, error) {
	file, missing := fileOf(r.User, r.Config)
	before, err := read(file, missing)
	if err != nil {
		return nil, err
	}
	p, changes := new(state.Plan), new(data.Map)
	after := change(before, changes)
	if after == before {
		return p, nil
	}
	if missing != nil && !env.Test {
		return nil, missing
	}
	p.Add("change the authorized keys of "+r.User, func(ctx context.Context) error { return file.Write(ctx, after) }).
		ReportsAll(changes).Predicts("diff", textdiff.Unified(before, after))
	return p, nil
}

// read takes the file of a user who does not exist, or not yet, as empty.
func read(file File, lookup error) (string, error) {
	switch {
	case errors.Is(lookup, account.ErrUnknown):
		return "", nil
	case lookup != nil:
		return "", lookup
	}
	return file.Read()
}

// keys is the arguments that name one key, or a file of them.
type keys struct {
	Name string `arg:"name,required"` // The public key, alone or as a whole line of authorized_keys.
	keyring
	Source string `arg:"source"` // A file of keys to use instead of the name.
}

// Sources implements [state.Sourcer].
func (s keys) Sources() []state.Source {
	if s.Source == "" {
		return nil
	}
	return []state.Source{{URLs: []string{s.Source}}}
}

// each plans a change for each of the keys. The greatest of the edits is reported, in the words given.
func (s keys) each(ctx context.Context, env *module.Env, words map[Edit]string, change func(string, Key) (string, Edit)) (*state.Plan, error) {
	all := []Key{s.complete(s.Name)}
	name := all[0].Blob
	if s.Source != "" {
		var err error
		name = s.Name
		if all, err = state.Once(ctx, "keys", func() ([]Key, error) { return s.fetch(ctx, env) }); err != nil {
			return fetch.Postpone(ctx, env, err)
		}
	}
	return s.edit(env, func(text string, changes *data.Map) string {
		greatest := Kept
		for _, key := range all {
			var edit Edit
			text, edit = change(text, key)
			greatest = max(greatest, edit)
		}
		changes.Set(name, words[greatest])
		return text
	})
}

func (s keys) fetch(ctx context.Context, env *module.Env) ([]Key, error) {
	file, err := fetch.Get(ctx, env, s.Source)
	if err != nil {
		return nil, err
	}
	text, err := file.Text(ctx)
	if err != nil {
		return nil, err
	}
	text = textenc.Decode(text)
	all := parseKeys(text)
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no public key", file)
	}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && parseKeys(line) == nil {
			env.Log.Warn(fmt.Sprintf("%s, line %d: this is not a whole public key, so it is left out", file, i+1))
		}
	}
	for i := range all {
		if len(s.Options) > 0 {
			all[i].Options = strings.Join(s.Options, ",")
		}
		if err := all[i].Check(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

var setWords = map[Edit]string{added: "New", replaced: "Updated"}

// KeyPresent lets a public key log in as a user.
type KeyPresent struct{ keys }

// Precheck implements [state.Prechecker].
func (s KeyPresent) Precheck() error {
	if s.Source != "" {
		return nil
	}
	return s.complete(s.Name).Check()
}

// Plan implements [state.State].
func (s KeyPresent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.each(ctx, env, setWords, withKey)
}

// KeyAbsent keeps a public key from logging in as a user.
//
//manual:idle enc comment options
type KeyAbsent struct{ keys }

// Precheck implements [state.Prechecker].
func (s KeyAbsent) Precheck() error {
	if s.Source != "" {
		return nil
	}
	return checkOneKey(s.Name)
}

// Plan implements [state.State].
func (s KeyAbsent) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.each(ctx, env, map[Edit]string{replaced: "Removed"}, func(text string, key Key) (string, Edit) {
		text, _ = withoutKey(text, key.Blob)
		return text, replaced
	})
}

// KeysManaged lets the listed public keys, and no others, log in as a user.
type KeysManaged struct {
	Name string   `arg:"name"`              // Not used.
	Keys []string `arg:"ssh_keys,required"` // The public keys, each alone or as a whole line of authorized_keys.
	keyring

	_ struct{} `unsupported:"source"`
}

// Precheck implements [state.Prechecker].
func (s KeysManaged) Precheck() error {
	for i, text := range s.Keys {
		if err := s.complete(text).Check(); err != nil {
			return fmt.Errorf("item %d of ssh_keys: %w", i+1, err)
		}
	}
	return nil
}

// Plan implements [state.State].
func (s KeysManaged) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	wanted := make([]Key, len(s.Keys))
	for i, text := range s.Keys {
		wanted[i] = s.complete(text)
	}
	return s.edit(env, func(text string, changes *data.Map) string {
		text, removed := withOnlyKeys(text, wanted)
		for _, blob := range removed {
			changes.Set(blob, "Key removed")
		}
		for _, key := range wanted {
			var edit Edit
			if text, edit = withKey(text, key); edit != Kept {
				changes.Set(key.Blob, setWords[edit])
			}
		}
		return text
	})
}
