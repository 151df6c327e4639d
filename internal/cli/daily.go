package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// dailyFlags is the flags for work that needs no tree.
type dailyFlags struct {
	stream, shell bool
	put, get      []string // two words for each use
}

func (f *dailyFlags) dailyGroup() group {
	return group{"Run commands and copy files", examples{
		{"xssh '*' cmd.run 'df -h /' --out=grouped", "group the hosts by their answers"},
	}, []option{
		{"raw r raw-shell", "", key("raw_shell"), "run a shell command, without uploading the runner"},
		{"stream", "", &f.stream, "print the lines of -r or cmd.* as they come, each after its host's id"},
		{"put", "LOCAL REMOTE", &f.put, "copy a file or folder to the hosts"},
		{"get", "REMOTE DIR", &f.get, "copy a file or folder from the hosts, into DIR/ID/"},
		{"ssh", "", &f.shell, "open a shell on the one host that TARGET names"},
	}}
}

// gave returns the first of some flags that is on the command line, or "".
func (f *flags) gave(names ...string) string {
	if i := slices.IndexFunc(f.given, func(o option) bool { return slices.Contains(names, o.name()) }); i >= 0 {
		return f.given[i].name()
	}
	return ""
}

// copyJob takes the words after the target.
func (f *flags) copyJob(words []string) (*controller.Copy, error) {
	name := f.gave("put", "get")
	switch rival := f.gave("local", "raw", "offline", "hosts", "stream", "run"); {
	case rival != "":
		return nil, fmt.Errorf("--%s and --%s cannot be used together", name, rival)
	case len(f.put)+len(f.get) > 2:
		return nil, errors.New("a run makes one copy: give --put or --get once")
	case len(words) > 0:
		return nil, fmt.Errorf("--%s takes two paths and has no dry run, so it cannot also take %q; to copy several files, name their folder", name, words[0])
	case f.put != nil:
		return &controller.Copy{Local: hostfs.Expand(f.put[0]), Remote: f.put[1]}, nil
	}
	return &controller.Copy{Get: true, Remote: f.get[0], Local: hostfs.Expand(f.get[1])}, nil
}
