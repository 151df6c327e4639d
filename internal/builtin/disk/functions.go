// Package disk tells how full the host's filesystems are, and what is on its block devices.
//
// Tested with the real df and blkid, and compared with Salt.
package disk

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("disk.usage", module.ReadsHost, flagArgs{}, usage, module.NoPillar)
	module.Register("disk.inodeusage", module.ReadsHost, flagArgs{}, inodeUsage, module.NoPillar)
	module.Register("disk.percent", module.ReadsHost, pointArgs{}, percent, module.NoPillar)
	module.Register("disk.blkid", module.ReadsHost, deviceArgs{}, blkid, module.NoPillar)
}

type flagArgs struct {
	Flags string `arg:"args"` // Letters for df: a for all filesystems, l for local ones only.
}

// df returns, by mount point, the five columns before it under the given keys.
func (a flagArgs) df(ctx context.Context, unit string, keys ...string) (*data.Map, error) {
	if strings.Trim(a.Flags, "alkP") != "" {
		return nil, fmt.Errorf("xssh supports the flags a and l, not %q", a.Flags)
	}
	out, err := shell.Output(ctx, "df", "-P"+unit+a.Flags)
	// One filesystem that this user may not look at makes df fail.
	if exit := shell.Exited(err, 1); exit != nil && exit.Stdout != "" {
		out, err = exit.Stdout, nil
	}
	filesystems := new(data.Map)
	for _, columns := range regexp.MustCompile(`(?m)^(.+?) +(\d+|-) +(\d+|-) +(-?\d+|-) +(\d+%|-) +(/.*)$`).FindAllStringSubmatch(out, -1) {
		described := new(data.Map)
		for i, key := range keys {
			described.Set(key, columns[1+i])
		}
		filesystems.Set(columns[6], described)
	}
	return filesystems, err
}

// usage returns each filesystem's size and use in KiB, as texts, by mount point.
func usage(ctx context.Context, _ *module.Env, a flagArgs) (*data.Map, error) {
	return a.df(ctx, "k", "filesystem", "1K-blocks", "used", "available", "capacity")
}

// inodeUsage returns how many inodes each filesystem has and uses, as texts, by mount point.
func inodeUsage(ctx context.Context, _ *module.Env, a flagArgs) (*data.Map, error) {
	return a.df(ctx, "i", "filesystem", "inodes", "used", "free", "use")
}

type pointArgs struct {
	Point string `arg:"args"` // A mount point.
}

// percent returns how full one filesystem is, such as 42%, or a map of all. It is an empty map if nothing is mounted there.
func percent(ctx context.Context, env *module.Env, a pointArgs) (data.Value, error) {
	filesystems, err := usage(ctx, env, flagArgs{})
	if err != nil {
		return nil, err
	}
	all := new(data.Map)
	for point := range filesystems.All() {
		all.Set(point, filesystems.Map(point).Get("capacity"))
	}
	if a.Point == "" {
		return all, nil
	}
	if one, ok := all.Lookup(a.Point); ok {
		return one, nil
	}
	return new(data.Map), nil
}

type deviceArgs struct {
	Device string `arg:"device"` // One device.
	Token  string `arg:"token"`  // Otherwise only the devices with this attribute, such as TYPE=ext4.
}

// blkid returns the attributes of block devices, such as UUID and TYPE, by device.
func blkid(ctx context.Context, _ *module.Env, a deviceArgs) (*data.Map, error) {
	argv := []string{"blkid"}
	if a.Device != "" {
		if err := shell.CheckOperands("the device", a.Device); err != nil {
			return nil, err
		}
		argv = append(argv, a.Device)
	} else if a.Token != "" {
		argv = append(argv, "-t", a.Token)
	}
	out, err := shell.Output(ctx, argv...)
	const noneFound = 2
	if shell.Exited(err, noneFound) != nil {
		err = nil
	}
	devices, attribute := new(data.Map), regexp.MustCompile(`(\w+)="((?:\\.|[^"\\])*)"`)
	for line := range strings.Lines(out) {
		device, rest, _ := strings.Cut(line, ": ")
		attributes := new(data.Map)
		for _, pair := range attribute.FindAllStringSubmatch(rest, -1) {
			attributes.Set(pair[1], strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(pair[2]))
		}
		devices.Set(device, attributes)
	}
	return devices, err
}
