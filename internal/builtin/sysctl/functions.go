package sysctl

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("sysctl.get", module.ReadsHost, keyArgs{}, get, module.Harmless)
	module.Register("sysctl.show", module.ReadsHost, showArgs{}, show)
	module.Register("sysctl.default_config", module.ReadsHost, struct{}{}, defaultConfig)
	module.Register("sysctl.assign", module.ChangesHost, assignArgs{}, assign)
	module.Register("sysctl.persist", module.ChangesHost, setting{}, persist)
}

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

// setting is a parameter, its value, and the file that keeps it.
type setting struct {
	assignArgs
	Config string `arg:"config"` // The file that restores it at boot: /etc/sysctl.d/99-salt.conf under systemd, otherwise /etc/sysctl.conf.
}

func (s setting) config(env *module.Env) string {
	switch {
	case s.Config != "":
		return s.Config
	case hostfs.IsDir(env.SystemPath("/run/systemd/system")):
		return env.SystemPath("/etc/sysctl.d/99-salt.conf")
	}
	return env.SystemPath("/etc/sysctl.conf")
}

// Edits implements [state.Editor].
func (s setting) Edits(env *module.Env) []string { return []string{s.config(env)} }

// Plan sets the value before it saves it, so that one which the kernel refuses is not tried at every boot.
func (s setting) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	want := data.Str(s.Value)
	live, err := s.Name.read(env)
	writeOnly := err != nil && s.Name.writeOnly(env)
	if err != nil && !writeOnly {
		return state.Postpone(env, err)
	}
	s.Config = s.config(env)
	before, err := hostfs.ReadIfAny(s.Config)
	if err != nil {
		return nil, err
	}
	after := before
	if !hostfs.IsFile(s.Config) {
		after = "#\n# Kernel sysctl configuration\n#\n"
	}
	after = withSetting(after, string(s.Name), want)

	p := new(state.Plan)
	if !shows(live, want) && (!writeOnly || after != before) {
		p.Add(fmt.Sprintf("change %s from %q to %q", s.Name, live, want), func(context.Context) error {
			return s.Name.write(env, want)
		}).Reports(string(s.Name), s.Value)
	}
	if after != before {
		p.Add("write "+s.Config, func(ctx context.Context) error {
			if err := hostfs.MkdirAll(ctx, filepath.Dir(s.Config), 0o755); err != nil {
				return err
			}
			return hostfs.WriteText(ctx, s.Config, after)
		}).Reports(string(s.Name), s.Value).Predicts("diff", textdiff.Unified(before, after))
	}
	return p, nil
}

func parseLine(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(strings.TrimSpace(line), "=")
	return strings.TrimSpace(name), strings.TrimSpace(value), ok && !strings.HasPrefix(name, "#") && !strings.HasPrefix(name, ";")
}

// withSetting corrects every line for the parameter, since the last would win.
func withSetting(text, name, value string) string {
	var edited strings.Builder
	wanted, found := name+" = "+value+"\n", false
	for line := range strings.Lines(text) {
		if lineName, lineValue, ok := parseLine(line); ok && key(strings.TrimPrefix(lineName, "-")).file() == key(name).file() {
			if found = true; !sameValue(lineValue, value) {
				line = wanted
			}
		}
		edited.WriteString(line)
	}
	if !found {
		return textedit.Ended(text) + wanted
	}
	return edited.String()
}

type keyArgs struct {
	Name key `arg:"name,required"` // The parameter, such as vm.swappiness.
}

// get returns the value of a kernel parameter.
func get(_ context.Context, env *module.Env, a keyArgs) (string, error) { return a.Name.read(env) }

type assignArgs struct {
	keyArgs
	Value data.Value `arg:"value,required"` // Its value.
}

// Validate implements [state.Validator].
func (a assignArgs) Validate() error {
	switch a.Value.(type) {
	case string, int64, float64, interface{ BitLen() int }:
		if !strings.ContainsAny(data.Str(a.Value), "\r\n") {
			return nil
		}
	}
	return fmt.Errorf(`the argument "value" must be a number or one line of text, not %s`, data.Repr(a.Value))
}

// assign sets a kernel parameter until the next boot.
func assign(_ context.Context, env *module.Env, a assignArgs) (*data.Map, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	return data.NewMap(string(a.Name), data.Str(a.Value)), a.Name.write(env, data.Str(a.Value))
}

// persist sets a kernel parameter, and keeps it across reboots.
func persist(ctx context.Context, env *module.Env, s setting) (string, error) {
	if err := s.Validate(); err != nil {
		return "", err
	}
	ctx, unlock := hostfs.Lock(ctx, s.config(env))
	defer unlock()
	p, err := s.Plan(ctx, env)
	if err != nil || p.Empty() {
		return "Already set", err
	}
	return "Updated", p.Do(ctx)
}

// defaultConfig returns the file in which sysctl.persist keeps parameters.
func defaultConfig(_ context.Context, env *module.Env, _ struct{}) (string, error) {
	return setting{}.config(env), nil
}

type showArgs struct {
	ConfigFile data.Value `arg:"config_file"` // Read this file, and not the running kernel.
}

// show returns every kernel parameter that can be read.
func show(_ context.Context, env *module.Env, a showArgs) (*data.Map, error) {
	values := new(data.Map)
	if data.Truth(a.ConfigFile) {
		text, err := hostfs.ReadIfAny(data.Str(a.ConfigFile))
		for line := range strings.Lines(text) {
			if name, value, ok := parseLine(line); ok {
				values.Set(name, value)
			}
		}
		return values, err
	}
	return values, hostfs.Walk(env.SystemPath(procSys), func(name string, info fs.FileInfo) error {
		// Reading stat_refresh is an order to the kernel.
		if info.Mode().IsRegular() && name != "vm/stat_refresh" {
			if value, err := key(name).read(env); err == nil {
				values.Set(swapSeparators(name), value)
			}
		}
		return nil
	})
}
