package user

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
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

// Shadow is an entry of /etc/shadow.
type Shadow struct {
	Name, Hash string
	Days       [expiry + 1]int
}

// The indexes of Shadow.Days.
const (
	lastChange = iota
	minDays
	maxDays
	warnDays
	inactiveDays
	expiry
)

// dayKeys is what shadow.info calls each of Shadow.Days.
var dayKeys = [...]string{"lstchg", "min", "max", "warn", "inact", "expire"}

const (
	// unset stands for an empty field of days.
	unset = -1
	// noPassword is the hash of an account that was never given a password.
	noPassword = "!"

	secondsInDay = 24 * 60 * 60
)

// today counts the days since 1970.
func today() int { return int(time.Now().Unix() / secondsInDay) }

// Days is a number of days, or a date such as 2030-01-31, counted from 1970.
type Days int

// Decode implements [arg.Decoder].
func (d *Days) Decode(v data.Value) error {
	if date, err := time.Parse(time.DateOnly, data.Str(v)); err == nil {
		*d = Days(date.Unix() / secondsInDay)
		return nil
	}
	return arg.Decode((*int)(d), v)
}

func (p plainFiles) ReadShadow(name string) (Shadow, error) {
	entry, _, err := findShadow(filepath.Join(p.root, "etc/shadow"), name)
	return entry, err
}

func findShadow(path, name string) (entry Shadow, found bool, err error) {
	t, err := readTable("user", path, 9)
	row := t.find(nameColumn, name)
	if found = row != nil; !found {
		row = []string{name, noPassword, 8: ""}
	}
	entry = Shadow{Name: name, Hash: row[1]}
	for i := range entry.Days {
		entry.Days[i] = unset
		if days, err := strconv.Atoi(row[2+i]); err == nil {
			entry.Days[i] = days
		}
	}
	return entry, found, err
}

func (s Shadow) row() []string {
	row := []string{s.Name, s.Hash, 8: ""}
	for i, days := range s.Days {
		if days != unset {
			row[2+i] = strconv.Itoa(days)
		}
	}
	return row
}

// WithHash returns the entry as it is after a change of password.
func (s Shadow) WithHash(hash string) Shadow {
	if hash != s.Hash {
		s.Hash, s.Days[lastChange] = hash, today()
	}
	return s
}

// WithLock returns the entry with its password locked or unlocked.
func (s Shadow) WithLock(locked bool) (Shadow, error) {
	hash := strings.TrimPrefix(s.Hash, "!")
	switch {
	case locked:
		s.Hash = "!" + hash
	case hash != s.Hash && (hash == "" || hash[0] == '!'):
		return s, errors.New("unlocking " + s.Name + " would leave it without a password")
	default:
		s.Hash = hash
	}
	return s, nil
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
