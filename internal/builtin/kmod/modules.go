package kmod

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// Name is the name of a module.
type Name string

// Decode implements [arg.Decoder].
func (n *Name) Decode(v data.Value) error {
	text := data.Str(v)
	if v == nil || text == "" || text[0] == '-' || strings.ContainsAny(text, "/#;[{ \t\r\n") {
		return fmt.Errorf("must be the name of a kernel module, not %s", data.Repr(v))
	}
	*n = Name(text)
	return nil
}

// plain is how the kernel spells a name.
func plain(name string) string { return strings.ReplaceAll(name, "-", "_") }

func (n Name) among(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return plain(name) == plain(string(n)) })
}

// firstWords returns the first word of each line that is not a comment.
func firstWords(text string) (words []string) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 && !strings.ContainsAny(fields[0][:1], "#;") {
			words = append(words, fields[0])
		}
	}
	return words
}

func loaded(env *module.Env) ([]string, error) {
	text, err := hostfs.ReadIfAny(env.SystemPath("/proc/modules"))
	return firstWords(text), err
}

// indexed returns the modules in one of the running kernel's indexes.
func indexed(env *module.Env, index string) ([]string, error) {
	text, err := hostfs.ReadIfAny(filepath.Join(env.SystemPath("/lib/modules"), env.Grains.Text("kernelrelease"), index))
	names := firstWords(text)
	for i, path := range names {
		name, _, _ := strings.Cut(filepath.Base(path), ".ko")
		names[i] = plain(name)
	}
	return names, err
}

func bootList(env *module.Env) string {
	if env.RunsSystemd() {
		return env.SystemPath("/etc/modules-load.d/salt_managed.conf")
	}
	return env.SystemPath("/etc/modules")
}
