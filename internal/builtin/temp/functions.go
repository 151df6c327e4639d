// Package temp makes temporary files and directories, which the caller has to remove.
package temp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("temp.file", module.ChangesHost, nameArgs{Prefix: "tmp"}, file, module.NoPillar)
	module.Register("temp.dir", module.ChangesHost, nameArgs{Prefix: "tmp"}, dir, module.NoPillar)
}

type nameArgs struct {
	Suffix string `arg:"suffix"` // How its name ends.
	Prefix string `arg:"prefix"` // How its name starts.
	Parent string `arg:"parent"` // The directory to make it in; the system's temporary one unless given.
}

func (a nameArgs) create(create func(parent, pattern string) (string, error)) (string, error) {
	// The last star of a pattern is the random part.
	if strings.Contains(a.Suffix, "*") {
		return "", errors.New("the suffix cannot contain a star")
	}
	path, err := create(a.Parent, a.Prefix+"*"+a.Suffix)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// file creates an empty file with a new name, for its owner alone, and returns its path.
func file(_ context.Context, _ *module.Env, a nameArgs) (string, error) {
	return a.create(func(parent, pattern string) (string, error) {
		created, err := os.CreateTemp(parent, pattern)
		if err != nil {
			return "", err
		}
		return created.Name(), created.Close()
	})
}

// dir creates a directory with a new name, for its owner alone, and returns its path.
func dir(_ context.Context, _ *module.Env, a nameArgs) (string, error) { return a.create(os.MkdirTemp) }
