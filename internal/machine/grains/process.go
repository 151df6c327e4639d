package grains

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/account"
)

// addProcess sets the grains about this process and its environment.
func (m machine) addProcess(grains *data.Map) {
	cwd, _ := os.Getwd()
	path := os.Getenv("PATH")
	grains.Update(data.NewMap(
		"cwd", cwd, "path", path, "systempath", strings.Split(path, ":"), "shell", cmp.Or(os.Getenv("SHELL"), "/bin/sh"),
		"pid", os.Getpid(), "uid", os.Geteuid(), "gid", os.Getegid(),
	))
	grains.SetLazy("username", func() data.Value { user, _ := account.LookupUID(os.Geteuid()); return user.Name })
	grains.SetLazy("groupname", func() data.Value { group, _ := account.LookupGID(os.Getegid()); return group.Name })
	grains.SetLazy("locale_info", localeInfo)
	grains.SetLazy("zfs_support", func() data.Value { return m.exists("/dev/zfs") && m.program("zpool") != "" })
	grains.SetLazy("pythonexecutable", func() data.Value { return m.program("python3") })
	grains.SetLazy("pythonversion", func() data.Value { return pythonVersion(ask("python3", "--version")) })
}

func localeInfo() data.Value {
	info := data.NewMap("defaultlanguage", nil, "defaultencoding", nil, "detectedencoding", "utf-8")
	if language, encoding, ok := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")), "."); ok {
		info.Set("defaultlanguage", language)
		info.Set("defaultencoding", encoding)
	}
	zone, _ := time.Now().Zone()
	info.Set("timezone", zone)
	return info
}

// pythonVersion reads "Python 3.11.2". Formulas use it to choose between
// python- and python3- packages, so a host with no Python has version 3.0.0.
func pythonVersion(output string) *data.List {
	version := data.NewList(3, 0, 0, "final", 0)
	for i, part := range strings.SplitN(firstNumber(output), ".", 3) {
		if number, err := strconv.ParseInt(part, 10, 64); err == nil {
			version.Items[i] = number
		}
	}
	return version
}
