// Package apache enables and disables Apache's modules, sites and configuration files on Debian and Ubuntu, and its modules on SUSE.
//
// Tested on Debian's real Apache 2.4, and on a stand-in for SUSE's a2enmod.
package apache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// kind is modules, sites or configuration files.
type kind struct {
	noun   string
	word   string // as in a2enmod
	dir    string // as in mods-enabled
	suffix string
}

var (
	modules = kind{"module", "mod", "mods", ".load"}
	sites   = kind{"site", "site", "sites", ".conf"}
	confs   = kind{"configuration", "conf", "conf", ".conf"}
)

// item is one module, site or configuration file of a host.
type item struct {
	kind
	name string
	env  *module.Env
}

func (k kind) item(env *module.Env, name string) (item, error) {
	it := item{k, strings.TrimSuffix(strings.TrimSuffix(name, k.suffix), ".conf"), env}
	if it.name == "" || strings.ContainsAny(name, "/*?[ ") {
		return it, fmt.Errorf("%q is not the name of one %s", name, k.noun)
	}
	if k == sites && it.name == "default" && !exists(it.path("available")) {
		it.name = "000-default"
	}
	if shell.Which("a2en"+k.word) == "" {
		return it, state.Lacks("a2en%s is not installed", k.word)
	}
	return it, shell.CheckOperands("the name", name)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (it item) path(which string) string {
	return it.env.SystemPath("/etc/apache2/" + it.dir + "-" + which + "/" + it.name + it.suffix)
}

// onSUSE reports whether the item is kept in a list of SUSE's, and not by a link.
func (it item) onSUSE() bool { return it.kind == modules && it.env.Grains.Text("os_family") == "Suse" }

// enabled reports whether Apache would try to read the item, even by a link that leads nowhere.
func (it item) enabled(ctx context.Context) (bool, error) {
	if it.onSUSE() {
		out, err := shell.Output(ctx, "a2enmod", "-l")
		return slices.Contains(strings.Fields(out), it.name), err
	}
	_, err := os.Lstat(it.path("enabled"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (it item) set(ctx context.Context, enable bool) error {
	program := "a2dis" + it.word
	if enable {
		program = "a2en" + it.word
	}
	_, err := shell.Output(ctx, program, it.name)
	return err
}

func (k kind) look(ctx context.Context, env *module.Env, name string) (it item, enabled bool, err error) {
	if it, err = k.item(env, name); err == nil {
		enabled, err = it.enabled(ctx)
	}
	return it, enabled, err
}
