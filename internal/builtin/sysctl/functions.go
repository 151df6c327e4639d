package sysctl

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("sysctl.get", module.ReadsHost, keyArgs{}, get, module.Harmless)
	module.Register("sysctl.show", module.ReadsHost, showArgs{}, show)
	module.Register("sysctl.default_config", module.ReadsHost, struct{}{}, defaultConfig)
	module.Register("sysctl.assign", module.ChangesHost, assignArgs{}, assign)
	module.Register("sysctl.persist", module.ChangesHost, setting{}, persist)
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
