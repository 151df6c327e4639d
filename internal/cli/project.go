package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/site/config"
)

// enterProject moves up to the folder of a Saltfile, as git does to its repository, if there is no other config.
// The paths in a Saltfile and a config start from there, and those in flags are made to keep their meaning.
func (f *flags) enterProject(section string) (warning, err error) {
	if f.gave("config-dir", "saltfile") != "" || config.InUsualPlaces(config.DefaultDir, f.local) {
		return nil, nil
	}
	project, warning := config.SaltfileAbove()
	if project == "" {
		return warning, nil
	}
	if saltfile, err := config.Saltfile(relocate.Move{}, filepath.Join(project, "Saltfile"), section); err != nil || saltfile.Opts.Len() == 0 {
		return nil, err // one that says nothing to this program is no reason to move
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for _, o := range f.given {
		f.anchor(o, here)
	}
	return nil, os.Chdir(project)
}

// anchor puts a folder before those values of a flag that are relative paths on this machine.
func (f *flags) anchor(o option, dir string) {
	kinds := strings.Fields(o.value)
	anchored := func(i int, value string) string {
		kind := kinds[i%len(kinds)]
		isPath := kind == "FILE" || kind == "DIR" || kind == "LOCAL"
		isName := value == "-" || value == "agent-forwarding" || o.configKey() == "salt_python" && !strings.Contains(value, "/")
		if !isPath || isName || value == "" || filepath.IsAbs(value) || value[0] == '~' {
			return value
		}
		return dir + "/" + value
	}
	switch into := o.into.(type) {
	case *arg.Opt[string]:
		into.Value = anchored(0, into.Value)
	case *[]string:
		for i, value := range *into {
			(*into)[i] = anchored(i, value)
		}
	case setting:
		if value, isText := f.opts.Get(into.key).(string); isText {
			f.opts.Set(into.key, anchored(0, value))
		}
	}
}
