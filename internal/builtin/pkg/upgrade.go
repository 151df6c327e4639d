package pkg

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
)

// upgrading is the arguments that pkg.upgrade and pkg.uptodate share.
type upgrading struct {
	pkgmgr.Options
	Obsoletes arg.Opt[bool] `arg:"obsoletes,keyword"` // dnf: False is refused, since dnf replaces obsolete packages in a full upgrade whatever it is told.
	Extra     *data.Map     `arg:"kwargs,extra"`      // Refused with dnf, to which Salt hands them as options. Elsewhere they have no effect.
}

// judgeExtra refuses the unknown keywords that would have narrowed or widened the upgrade, such as dnf's bugfix, and warns of the others.
// Args is the state or the function's arguments.
func (u upgrading) judgeExtra(env *module.Env, args any) (warnings []string, err error) {
	if warnings, err = arg.SpecOf(reflect.TypeOf(args)).Swallow(u.Extra); err != nil || env.Grains.Text("os_family") != "RedHat" {
		return warnings, err
	}
	if !u.Obsoletes.Or(true) {
		return nil, errors.New("xssh does not support obsoletes=False: dnf would replace obsolete packages all the same")
	}
	for name, value := range u.Extra.All() {
		if _, isText := value.(string); isText || value == true {
			return nil, fmt.Errorf("xssh does not support the argument %q, which Salt hands to dnf as an option", data.Str(name))
		}
	}
	return warnings, nil
}
