package user

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/machine/shell"
)

// shadowUtils changes accounts with useradd and its kin.
type shadowUtils struct{ files plainFiles }

// filesOnly is the options by which useradd and groupadd read the account files themselves. A prefix of "/" would count as none.
var filesOnly = []string{"--prefix", "/."}

// commandLine is a program and its options.
type commandLine []string

func (c *commandLine) addIf(condition bool, words ...string) {
	if condition {
		*c = append(*c, words...)
	}
}

func (c commandLine) run(ctx context.Context, name string) error {
	_, err := shell.Output(ctx, append(c, name)...)
	return err
}

func (c commandLine) runIfAnyOption(ctx context.Context, name string) error {
	if len(c) == 1 {
		return nil
	}
	return c.run(ctx, name)
}

func (shadowUtils) AddUser(ctx context.Context, u newUser) error {
	c := commandLine{"useradd"}
	c.addIf(u.FilesOnly, filesOnly...)
	c.addIf(u.UID.Set, "-u", u.UID.Value.String())
	c.addIf(u.UID.Set && u.SharedUID, "-o")
	c.addIf(u.Group != "", "-g", u.Group)
	c.addIf(u.Group == "" && u.OwnGroup.Value, "-U")
	c.addIf(!u.OwnGroup.Or(true), "-N")
	c.addIf(u.Gecos != "", "-c", u.Gecos)
	c.addIf(u.Home != "", "-d", u.Home)
	c.addIf(u.Shell != "", "-s", u.Shell)
	c.addIf(u.CreateHome, "-m")
	c.addIf(!u.CreateHome, "-M")
	c.addIf(u.System, "-r")
	c.addIf(u.NoLastlog, "-l")
	return c.run(ctx, u.Name)
}

func (shadowUtils) ChangeUser(ctx context.Context, from, to account.User, moveHome bool) error {
	c := commandLine{"usermod"}
	c.addIf(to.Name != from.Name, "-l", to.Name)
	c.addIf(to.UID != from.UID, "-u", account.FormatID(to.UID))
	c.addIf(to.GID != from.GID, "-g", account.FormatID(to.GID))
	c.addIf(to.Gecos != from.Gecos, "-c", to.Gecos)
	c.addIf(to.Home != from.Home, "-d", to.Home)
	c.addIf(to.Home != from.Home && moveHome, "-m")
	c.addIf(to.Shell != from.Shell, "-s", to.Shell)
	return c.runIfAnyOption(ctx, from.Name)
}

func (shadowUtils) SetGroups(ctx context.Context, user string, groups []string) error {
	return commandLine{"usermod", "-G", strings.Join(groups, ",")}.run(ctx, user)
}

func (s shadowUtils) ReadShadow(name string) (Shadow, error) { return s.files.ReadShadow(name) }

func (s shadowUtils) ChangeShadow(ctx context.Context, from, to Shadow) error {
	var err error
	switch to.Hash {
	case from.Hash:
	case "!" + from.Hash:
		err = commandLine{"usermod", "-L"}.run(ctx, to.Name)
	case "":
		err = commandLine{"usermod", "-p", ""}.run(ctx, to.Name)
	case strings.TrimPrefix(from.Hash, "!"):
		err = commandLine{"usermod", "-U"}.run(ctx, to.Name)
	default:
		// The hash goes through stdin, where other users cannot see it.
		_, err = shell.Command{Argv: []string{"chpasswd", "-e"}, Stdin: strings.NewReader(to.Name + ":" + to.Hash + "\n")}.Output(ctx)
	}
	if err != nil {
		return err
	}
	// Setting a hash also sets the day of the last change.
	if from, err = s.ReadShadow(to.Name); err != nil {
		return err
	}
	c := commandLine{"chage"}
	for i, option := range []string{"-d", "-m", "-M", "-W", "-I", "-E"} {
		c.addIf(to.Days[i] != from.Days[i], option, strconv.Itoa(to.Days[i]))
	}
	err = c.runIfAnyOption(ctx, to.Name)
	// From shadow 4.20 on, chage has no option for the fewest days. The field is still there, and PAM reads it.
	const badUsage = 2
	if exit := shell.Exited(err, badUsage); exit != nil && slices.Contains(c, "-m") && strings.Contains(exit.Stderr, "--maxdays") && !strings.Contains(exit.Stderr, "--mindays") {
		return s.files.ChangeShadow(ctx, from, to)
	}
	return err
}

func (shadowUtils) DeleteUser(ctx context.Context, name string, purge, force bool) error {
	c := commandLine{"userdel"}
	c.addIf(purge, "-r")
	c.addIf(force, "-f")
	err := c.run(ctx, name)
	// Debian's userdel fails over a mail spool that was never there.
	const cannotRemoveHome = 12
	if exit := shell.Exited(err, cannotRemoveHome); exit != nil {
		if stderr := strings.TrimSpace(exit.Stderr); strings.Contains(stderr, "/mail") && !strings.Contains(stderr, "\n") {
			return nil
		}
	}
	return err
}

func (shadowUtils) AddGroup(ctx context.Context, g newGroup) error {
	c := commandLine{"groupadd"}
	c.addIf(g.FilesOnly, filesOnly...)
	c.addIf(g.GID.Set, "-g", g.GID.Value.String())
	c.addIf(g.GID.Set && g.Shared, "-o")
	c.addIf(g.System, "-r")
	return c.run(ctx, g.Name)
}

func (shadowUtils) SetGID(ctx context.Context, group string, gid int, shared bool) error {
	c := commandLine{"groupmod", "-g", account.FormatID(gid)}
	c.addIf(shared, "-o")
	return c.run(ctx, group)
}

func (shadowUtils) SetMembers(ctx context.Context, group string, members []string) error {
	return commandLine{"gpasswd", "-M", strings.Join(members, ",")}.run(ctx, group)
}

func (shadowUtils) DeleteGroup(ctx context.Context, name string) error {
	return commandLine{"groupdel"}.run(ctx, name)
}
