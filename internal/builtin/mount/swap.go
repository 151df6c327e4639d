package mount

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// Swaps returns the type, size, use and priority of each swap area, by its path.
func Swaps(env *module.Env) (*data.Map, error) {
	text, err := hostfs.ReadIfAny(env.SystemPath("/proc/swaps"))
	swaps := new(data.Map)
	for line := range strings.Lines(text) {
		if f := strings.Fields(line); len(f) == 5 && f[0] != "Filename" {
			swaps.Set(unescape(f[0]), data.NewMap("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
		}
	}
	return swaps, err
}

// swapOn starts to swap to a path, and returns what [Swaps] then says of it.
func swapOn(ctx context.Context, env *module.Env, path string) (*data.Map, error) {
	if _, err := shell.Output(ctx, "swapon", path); err != nil {
		return nil, err
	}
	swaps, err := Swaps(env)
	if err == nil && !swaps.Has(path) {
		err = fmt.Errorf("swapon succeeded, but the kernel does not list %s", path)
	}
	return swaps.Map(path), err
}
