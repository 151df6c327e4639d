package user

import (
	"context"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/crypt"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("shadow.info", module.ReadsHost, userName{}, shadowInfo)
	module.Register("shadow.list_users", module.ReadsHost, everyone{}, shadowUsers)
	module.Register("shadow.default_hash", module.Pure, struct{}{}, defaultHash)
	module.Register("shadow.gen_password", module.Pure, hashArgs{Algorithm: "sha512"}, generateHash)
	module.Register("shadow.set_password", module.ChangesHost, passwordArgs{}, setPassword)
	module.Register("shadow.del_password", module.ChangesHost, userName{}, deletePassword)
	module.Register("shadow.lock_password", module.ChangesHost, userName{}, lockPassword)
	module.Register("shadow.unlock_password", module.ChangesHost, userName{}, unlockPassword)
	module.Register("shadow.set_date", module.ChangesHost, daysArgs{field: lastChange}, setDays)
	module.Register("shadow.set_mindays", module.ChangesHost, daysArgs{field: minDays}, setDays)
	module.Register("shadow.set_maxdays", module.ChangesHost, daysArgs{field: maxDays}, setDays)
	module.Register("shadow.set_warndays", module.ChangesHost, daysArgs{field: warnDays}, setDays)
	module.Register("shadow.set_inactdays", module.ChangesHost, daysArgs{field: inactiveDays}, setDays)
	module.Register("shadow.set_expire", module.ChangesHost, daysArgs{field: expiry}, setDays)
}

// shadowInfo returns a user's password hash and its ageing.
func shadowInfo(_ context.Context, env *module.Env, a userName) (*data.Map, error) {
	entry, found, err := findShadow(env.SystemPath("/etc/shadow"), a.Name)
	info := data.NewMap("name", entry.Name, "passwd", entry.Hash)
	for i, key := range dayKeys {
		info.Set(key, entry.Days[i])
	}
	if !found {
		for _, key := range info.Keys() {
			info.Set(key, "")
		}
	}
	return info, err
}

// shadowUsers lists the users in /etc/shadow.
func shadowUsers(_ context.Context, env *module.Env, _ everyone) ([]string, error) {
	t, err := readTable("user", env.SystemPath("/etc/shadow"), 9)
	var names []string
	for _, row := range t.entries() {
		names = append(names, row[nameColumn])
	}
	slices.Sort(names)
	return names, err
}

// defaultHash returns the hash of an account that has no password yet.
func defaultHash(context.Context, *module.Env, struct{}) (string, error) { return noPassword, nil }

type hashArgs struct {
	Password  string `arg:"password,required"` // The password in clear.
	Salt      string `arg:"crypt_salt"`        // The salt; random by default.
	Algorithm string `arg:"algorithm"`         // sha512 or sha256.
}

// generateHash hashes a password for /etc/shadow.
func generateHash(_ context.Context, _ *module.Env, a hashArgs) (string, error) {
	return crypt.Hash(a.Password, a.Salt, a.Algorithm)
}

func changeShadow(ctx context.Context, env *module.Env, name string, edit func(Shadow) (Shadow, error)) (bool, error) {
	return attempt(ctx, env, []string{name}, func(db database) error {
		if _, err := account.LookupUser(name); err != nil {
			return err
		}
		from, err := db.ReadShadow(name)
		if err != nil {
			return err
		}
		to, err := edit(from)
		if err != nil {
			return err
		}
		return db.ChangeShadow(ctx, from, to)
	})
}

type passwordArgs struct {
	userName
	Hash string `arg:"password,required"` // The hash to store.

	_ struct{} `inert:"use_usermod"`
}

// setPassword stores a password hash.
func setPassword(ctx context.Context, env *module.Env, a passwordArgs) (bool, error) {
	env.Secrets.Add(a.Hash)
	if err := checkField("password", a.Hash); err != nil {
		return false, err
	}
	return changeShadow(ctx, env, a.Name, func(s Shadow) (Shadow, error) { return s.WithHash(a.Hash), nil })
}

// deletePassword lets a user log in without a password.
func deletePassword(ctx context.Context, env *module.Env, a userName) (bool, error) {
	return changeShadow(ctx, env, a.Name, func(s Shadow) (Shadow, error) { return s.WithHash(""), nil })
}

// lockPassword disables a user's password.
func lockPassword(ctx context.Context, env *module.Env, a userName) (bool, error) {
	return changeShadow(ctx, env, a.Name, func(s Shadow) (Shadow, error) { return s.WithLock(true) })
}

// unlockPassword enables a locked password again.
func unlockPassword(ctx context.Context, env *module.Env, a userName) (bool, error) {
	return changeShadow(ctx, env, a.Name, func(s Shadow) (Shadow, error) { return s.WithLock(false) })
}

type daysArgs struct {
	userName
	Days  Days `arg:"days|date|mindays|maxdays|warndays|inactdays|expire,required"` // A number of days, a date, or -1 to clear the field.
	field int
}

// setDays sets one ageing field of a user's password.
func setDays(ctx context.Context, env *module.Env, a daysArgs) (bool, error) {
	return changeShadow(ctx, env, a.Name, func(s Shadow) (Shadow, error) {
		s.Days[a.field] = int(a.Days)
		return s, nil
	})
}
