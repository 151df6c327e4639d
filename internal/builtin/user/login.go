package user

import (
	"context"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/crypt"
	"github.com/xssh/xssh/internal/salt/state"
)

// redacted is what Salt reports in place of a hash.
const redacted = "XXX-REDACTED-XXX"

// login is the arguments of user.present that end up in /etc/shadow.
type login struct {
	Password        string        `arg:"password"`         // The password's hash, or with hash_password the password itself.
	HashPassword    bool          `arg:"hash_password"`    // Hash the password with SHA-512.
	EnforcePassword bool          `arg:"enforce_password"` // With False, set the password only if the user has none.
	EmptyPassword   bool          `arg:"empty_password"`   // Let the user log in without a password.
	Lock            arg.Opt[bool] `arg:"password_lock"`    // Lock or unlock the password.
	Date            arg.Opt[Days] `arg:"date"`             // The day of the last change of password, counted from 1970.
	MinDays         arg.Opt[Days] `arg:"mindays"`          // The fewest days between changes of password.
	MaxDays         arg.Opt[Days] `arg:"maxdays"`          // The most days between changes of password.
	WarnDays        arg.Opt[Days] `arg:"warndays"`         // The days of warning before the password expires.
	InactiveDays    arg.Opt[Days] `arg:"inactdays"`        // The days after that until the account is locked.
	Expire          arg.Opt[Days] `arg:"expire"`           // The day on which the account expires, or -1 for never.
}

func (l login) validate() error {
	if l.HashPassword {
		return nil
	}
	return checkField("password", l.Password)
}

// days returns the ageing arguments in the order of Shadow.Days.
func (l login) days() []arg.Opt[Days] {
	// Formulas pass an expiry of 0 to mean none, and Salt skips it.
	l.Expire.Set = l.Expire.Value != 0
	return []arg.Opt[Days]{l.Date, l.MinDays, l.MaxDays, l.WarnDays, l.InactiveDays, l.Expire}
}

func (l login) given() bool {
	for _, days := range l.days() {
		if days.Set {
			return true
		}
	}
	return l.Password != "" || l.EmptyPassword || l.Lock.Set
}

func (l login) wantedShadow(entry Shadow) (Shadow, error) {
	hash, err := l.wantedHash(entry.Hash)
	if err != nil {
		return entry, err
	}
	entry = entry.WithHash(hash)
	for i, days := range l.days() {
		if days.Set {
			entry.Days[i] = int(days.Value)
		}
	}
	if l.Lock.Set {
		return entry.WithLock(l.Lock.Value)
	}
	return entry, nil
}

func (l login) wantedHash(stored string) (string, error) {
	compared := stored
	if l.Lock.Value {
		compared = strings.TrimPrefix(stored, "!")
	}
	// The Red Hat family marks a new account with "!!".
	hasPassword := stored != noPassword && stored != "!!"
	switch {
	case l.EmptyPassword && compared == "":
		return stored, nil
	case l.EmptyPassword:
		return "", nil
	case l.Password == "", hasPassword && !l.EnforcePassword:
		return stored, nil
	case !l.HashPassword && compared == l.Password, l.HashPassword && crypt.Matches(l.Password, compared):
		return stored, nil
	case l.HashPassword:
		return crypt.Hash(l.Password, "", "sha512")
	}
	return l.Password, nil
}

// compare returns a user's shadow entry as it is and as it should be.
func (l login) compare(db database, name string) (current, wanted Shadow, err error) {
	if current, err = db.ReadShadow(name); err == nil {
		wanted, err = l.wantedShadow(current)
	}
	return current, wanted, err
}

// planFirstLogin sets up the password of a user who is yet to be created.
func (l login) planFirstLogin(p *state.Plan, db database, name string) {
	if !l.given() {
		return
	}
	step := p.Add("set the password details of "+name, func(ctx context.Context) error {
		current, wanted, err := l.compare(db, name)
		if err != nil {
			return err
		}
		return db.ChangeShadow(ctx, current, wanted)
	})
	switch {
	case l.EmptyPassword:
		step.Reports("password", "")
	case l.Password != "":
		step.Reports("password", redacted)
	}
	for i, key := range []string{"date", "mindays", "maxdays", "warndays", "inactdays", "expire"} {
		if days := l.days()[i]; days.Set {
			step.Reports(key, days.Value)
		}
	}
}

func (l login) planLogin(p *state.Plan, db database, name string) error {
	if !l.given() {
		return nil
	}
	current, wanted, err := l.compare(db, name)
	if err != nil || wanted == current {
		return err
	}
	p.Add("change the password details of "+name, func(ctx context.Context) error {
		err := db.ChangeShadow(ctx, current, wanted)
		if now, readErr := db.ReadShadow(name); err != nil && readErr == nil {
			p.Changes.Update(shadowChanges(current, now))
		}
		return err
	}).ReportsAll(shadowChanges(current, wanted))
	return nil
}

func shadowChanges(before, after Shadow) *data.Map {
	changes := new(data.Map)
	if after.Hash != before.Hash {
		changes.Set("passwd", redacted)
	}
	for i, key := range dayKeys {
		if after.Days[i] != before.Days[i] {
			changes.Set(key, after.Days[i])
		}
	}
	return changes
}
