// Package undo saves what a state run replaces on this host, and puts it back.
//
// A [Recorder] writes a run's journal as the states announce their changes (see package alter). A [Rollback]
// makes each path again what it was when the run first touched it, which can be repeated until it has succeeded.
// docs/contributing/formats.md describes the format.
package undo

import (
	"net/url"
	"strings"
	"unicode/utf8"
)

// A journal is this line, and then a line of JSON for each record.
const (
	journalKind    = "xssh undo "
	journalVersion = journalKind + "1"
)

// record has one field set.
type record struct {
	State    *State     `json:"state,omitempty"`
	Reaction *reaction  `json:"reaction,omitempty"`
	Content  int64      `json:"content,omitempty"` // that many bytes follow the line
	Before   *subject   `json:"before,omitempty"`
	After    *subject   `json:"after,omitempty"`
	Done     *stateDone `json:"done,omitempty"`
	Mark     string     `json:"mark,omitempty"`
}

// The marks.
const (
	markSettled = "settled" // the records of "after" are complete
	markUndoing = "undoing" // a rollback has begun to change paths
)

// State is a state that has begun to change the host.
type State struct {
	Number   int    `json:"number"`
	ID       string `json:"id"`
	Name     string `json:"name"`
	Function string `json:"function"`
	SLS      string `json:"sls,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	// Lasting says that it may do more than what is saved.
	Lasting bool `json:"lasting,omitempty"`

	reactions []*reaction
	touched   []*entry
	trees     map[string]bool // whatever it leaves in these is its own
	busy      bool            // it has announced a change, and not ended
}

type stateDone struct {
	State   int  `json:"state"`
	Lasting bool `json:"lasting,omitempty"`
}

// reaction says that a declaration watches or listens to a state.
type reaction struct {
	State int    `json:"state"`
	Tag   string `json:"tag"`
	// Low is the declaration as JSON. Only the first record of a tag has it, and none if it holds a secret.
	Low  string `json:"low,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// subject is a path or a setting, and what it is.
type subject struct {
	State   int    `json:"state,omitempty"`
	Setting string `json:"setting,omitempty"` // its kind
	Name    text   `json:"name"`              // the path, without a symbolic link on the way, or the setting's name
	Tree    bool   `json:"tree,omitempty"`
	// Is is missing where an earlier record has said it.
	Is *image `json:"is,omitempty"`
}

// image is what is at a path. The zero value is nothing. Of a setting it has only the Value.
type image struct {
	Mode       uint32          `json:"mode,omitempty"` // with the type, as stat gives it
	UID        int             `json:"uid,omitempty"`
	GID        int             `json:"gid,omitempty"`
	Modified   int64           `json:"mtime,omitempty"` // in seconds, and then nanoseconds
	Fraction   int64           `json:"mtime_ns,omitempty"`
	Size       int64           `json:"size,omitempty"`
	SHA256     string          `json:"sha256,omitempty"` // missing if only the attributes were changed
	At         int64           `json:"at,omitempty"`     // where the journal has the content
	Value      text            `json:"value,omitempty"`  // of a symbolic link or a setting
	Device     uint64          `json:"rdev,omitempty"`
	Attributes map[string]text `json:"xattrs,omitempty"`
	Flags      uint32          `json:"flags,omitempty"` // those of chattr
	Inode      inode           `json:"inode,omitzero"`
	Links      int             `json:"links,omitempty"`
	Others     []text          `json:"others,omitempty"` // what a new directory holds that no state put there

	changed int64 // its ctime, in nanoseconds
}

// inode tells a file from all others. Numbers are used again, so it has the time of birth where that is kept.
type inode struct {
	Device uint64 `json:"dev"`
	Number uint64 `json:"ino"`
	Born   int64  `json:"btime,omitempty"`
}

// text is any bytes. JSON has only Unicode, so what is not UTF-8 is stored escaped as in a URL, behind a percent sign.
type text string

func (t text) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(t)) && !strings.HasPrefix(string(t), "%") {
		return []byte(t), nil
	}
	return []byte("%" + url.PathEscape(string(t))), nil
}

func (t *text) UnmarshalText(stored []byte) (err error) {
	plain, escaped := strings.CutPrefix(string(stored), "%")
	if escaped {
		plain, err = url.PathUnescape(plain)
	}
	*t = text(plain)
	return err
}
