package user

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// Account is the arguments that user.add and user.present share.
type Account struct {
	Name       string          `arg:"name,required"`     // The user.
	UID        arg.Opt[ID]     `arg:"uid"`               // The user's id; by default the next free one.
	Group      string          `arg:"gid"`               // The primary group, by name or number.
	Groups     arg.Opt[Names]  `arg:"groups"`            // The other groups, which must exist.
	Home       string          `arg:"home"`              // The home folder.
	Shell      string          `arg:"shell"`             // The login shell.
	Unique     bool            `arg:"unique"`            // With False, a new user may share a uid.
	System     bool            `arg:"system"`            // Take a new user's id from the system range.
	FullName   arg.Opt[string] `arg:"fullname"`          // The person's name.
	RoomNumber arg.Opt[string] `arg:"roomnumber"`        // The person's room.
	WorkPhone  arg.Opt[string] `arg:"workphone"`         // The person's work phone.
	HomePhone  arg.Opt[string] `arg:"homephone"`         // The person's home phone.
	Other      arg.Opt[string] `arg:"other"`             // The last part of the comment field.
	CreateHome bool            `arg:"createhome"`        // Create the home folder if it is missing.
	NoLogInit  bool            `arg:"nologinit,keyword"` // Leave a new user out of lastlog and faillog.
	UserGroup  arg.Opt[bool]   `arg:"usergroup,keyword"` // Whether the primary group is one named after the user.
	Scope

	_ struct{} `unsupported:"root" inert:"loginclass"`
}

// Names is a list of users or groups, which may also be written as one text with commas.
type Names []string

// Decode implements [arg.Decoder].
func (n *Names) Decode(v data.Value) error {
	if err := (*arg.Words)(n).Decode(v); err != nil {
		return err
	}
	if err := checkName(*n...); err != nil {
		return fmt.Errorf("has a bad item: %w", err)
	}
	return nil
}

// Validate refuses text that the account files cannot hold.
func (a Account) Validate() error {
	errs := []error{checkName(a.Name), checkField("gid", a.Group), checkField("home", a.Home), checkField("shell", a.Shell)}
	for i, part := range a.WithGecos(Gecos{}) {
		errs = append(errs, checkGecos(i, part))
	}
	return errors.Join(errs...)
}

func checkGecos(part int, text string) error {
	if part < len(gecosKeys)-1 && strings.Contains(text, ",") {
		return fmt.Errorf("the argument %q cannot contain a comma", gecosKeys[part])
	}
	return checkField(gecosKeys[part], text)
}

// WithGecos lays the personal details that were given over the present ones.
func (a Account) WithGecos(g Gecos) Gecos {
	for i, part := range []arg.Opt[string]{a.FullName, a.RoomNumber, a.WorkPhone, a.HomePhone, a.Other} {
		g[i] = part.Or(g[i])
	}
	return g
}

// Create adds the user and puts it in its groups.
func (a Account) Create(ctx context.Context, db database) error {
	groups := a.Groups.Value
	if a.Group == "" && !a.UserGroup.Value && slices.Contains(groups, a.Name) {
		a.Group = a.Name
	}
	err := db.AddUser(ctx, newUser{
		Name: a.Name, Group: a.Group, Gecos: a.WithGecos(Gecos{}).String(), Home: a.Home, Shell: a.Shell, UID: a.UID,
		OwnGroup: a.UserGroup, SharedUID: !a.Unique, System: a.System, CreateHome: a.CreateHome, NoLastlog: a.NoLogInit,
		FilesOnly: a.passesDirectory(a.Name),
	})
	if err != nil || !a.Groups.Set {
		return err
	}
	// useradd may have put the user in groups of its own choice.
	held, err := memberships(a.Name)
	if err != nil {
		return err
	}
	primary, err := primaryGroupOf(a.Name)
	if err = unlessUnknown(err); err != nil || len(held)+len(without(groups, primary)) == 0 {
		return err
	}
	return db.SetGroups(ctx, a.Name, groups)
}
