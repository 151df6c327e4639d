package user

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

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
