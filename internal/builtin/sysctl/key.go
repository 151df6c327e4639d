package sysctl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

const procSys = "/proc/sys"

// key is the name of a parameter.
type key string

// Decode implements [arg.Decoder].
func (k *key) Decode(v data.Value) error {
	text, _ := v.(string)
	*k = key(text)
	parts := strings.Split(k.file(), "/")
	if strings.ContainsAny(text, "=#; \t\r\n") || slices.Contains(parts, "") || slices.Contains(parts, "..") {
		return fmt.Errorf("must be a kernel parameter such as vm.swappiness, not %s", data.Repr(v))
	}
	return nil
}

// file is the parameter's path below /proc/sys. In a dotted name, a slash stands for a dot, as in eth0/100.
func (k key) file() string {
	if at := strings.IndexAny(string(k), "./"); at >= 0 && k[at] == '/' {
		return string(k)
	}
	return swapSeparators(string(k))
}

func swapSeparators(name string) string { return strings.NewReplacer(".", "/", "/", ".").Replace(name) }

func (k key) path(env *module.Env) string { return filepath.Join(env.SystemPath(procSys), k.file()) }

func (k key) read(env *module.Env) (string, error) {
	content, err := os.ReadFile(k.path(env))
	if errors.Is(err, fs.ErrNotExist) {
		err = state.Lacks("the kernel has no parameter %s", k)
	}
	return strings.TrimSuffix(string(content), "\n"), err
}

// writeOnly reports whether no user can read the parameter, as with vm.drop_caches.
func (k key) writeOnly(env *module.Env) bool {
	info, err := os.Stat(k.path(env))
	return err == nil && info.Mode()&0o444 == 0
}

func (k key) write(env *module.Env, value string) error {
	file, err := os.OpenFile(k.path(env), os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value + "\n")
	return errors.Join(err, file.Close())
}
