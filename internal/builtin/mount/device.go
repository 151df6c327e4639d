package mount

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
)

// find returns the path of a device, which may be named by a tag such as UUID=....
func find(ctx context.Context, device string) (string, error) {
	tag, value, _ := strings.Cut(unescape(device), "=")
	if tag = strings.ToUpper(tag); !slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag) {
		return resolve(unescape(device)), nil
	}
	printed, err := shell.Output(ctx, "blkid", "-l", "-o", "device", "-t", tag+"="+strings.Trim(value, `"`))
	if shell.Exited(err, 2) != nil {
		err = state.Lacks("no device has %s", device)
	}
	return resolve(strings.TrimSpace(printed)), err
}

// rename returns a device's name by path, or by a tag such as uuid.
func rename(ctx context.Context, device, by string) (string, error) {
	tag := strings.ToUpper(by)
	if by == "" || by == "device" && filepath.IsAbs(device) || strings.HasPrefix(device, tag+"=") {
		return device, nil
	}
	path, err := find(ctx, device)
	if err != nil || by == "device" {
		return path, err
	}
	printed, err := shell.Output(ctx, "blkid", "-o", "value", "-s", tag, path)
	if shell.Exited(err, 2) != nil || err == nil && printed == "" {
		err = state.Lacks("the device %s has no %s", device, by)
	}
	return tag + "=" + strings.TrimSpace(printed), err
}
