package mount

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
)

// makePoint creates a missing mount point.
func makePoint(ctx context.Context, point, user string) error {
	var owner hostfs.Account
	if user != "" {
		if err := owner.Decode(user); err != nil {
			return err
		}
	}
	perms, err := hostfs.Resolve(owner, hostfs.Account{}, false)
	if err != nil || exists(point) {
		return err
	}
	return hostfs.MakeDirs(ctx, unescape(point), perms)
}

// Check refuses an entry that mount would misread.
func (e entry) Check() error {
	if e.Device == "" || e.Point == "" {
		return errors.New("neither the device nor the mount point may be empty")
	}
	if strings.ContainsAny(e.Options.String(), "\r\n") {
		return errors.New("the mount options must be one line")
	}
	return errors.Join(shell.CheckOperands("the device", e.Device), shell.CheckOperands("the mount point", e.Point), shell.CheckOperands("the type", e.Type))
}

// Mount mounts the entry, with any further options such as remount. Without a device, mount looks in /etc/fstab.
func (e entry) Mount(ctx context.Context, user string, more ...string) error {
	command := shell.Command{User: user}
	options := hideSecrets(&command, e.Type, slices.Concat(e.Options, more))
	command.Argv = []string{"mount", "-o", unescape(options.String())}
	if e.Type != "" {
		command.Argv = append(command.Argv, "-t", e.Type)
	}
	if e.Device != "" {
		command.Argv = append(command.Argv, unescape(e.Device))
	}
	command.Argv = append(command.Argv, unescape(e.Point))
	_, err := command.Output(ctx)
	return err
}

// Unmount unmounts what is uppermost at a path.
func Unmount(ctx context.Context, point, user string, lazy bool) error {
	argv := []string{"umount", unescape(point)}
	if lazy {
		argv = slices.Insert(argv, 1, "-l")
	}
	_, err := shell.Command{Argv: argv, User: user}.Output(ctx)
	return err
}
