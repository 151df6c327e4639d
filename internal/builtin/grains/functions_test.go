package grains

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/salt/module"
)

func newEnv(folder string) *module.Env {
	env := module.NewEnv(data.Target{Grains: data.NewMap("os", "Debian", "site", data.NewMap("rack", 1))})
	env.Opts = data.NewMap("config_dir", folder)
	return env
}

func TestFunctions(t *testing.T) {
	env := newEnv(t.TempDir())
	for _, step := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"grains.equals", arg.Of("site:rack", "1"), "True"},
		{"grains.get", arg.Of("site:row", "none"), "'none'"},
		{"grains.set", arg.Of("site:row", "b"), "'changes': {'site': {'rack': 1, 'row': 'b'}}"},
		{"grains.set", arg.Of("site", "flat"), "use force=True"},
		{"grains.append", arg.Of("roles", []string{"web", "db"}), "{'roles': ['web', 'db']}"},
		{"grains.append", arg.Of("os", "x"), "not a list"},
		{"grains.remove", arg.Of("roles", "web"), "{'roles': ['db']}"},
		{"grains.delkey", arg.Of("site:rack"), "{'site': {'row': 'b'}}"},
		{"grains.item", arg.Of("os", "roles"), "{'os': 'Debian', 'roles': ['db']}"},
	} {
		value, err := env.Call(t.Context(), step.function, step.args)
		got := data.Repr(value)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, step.want) {
			t.Errorf("%s%v gives %s, want %s", step.function, step.args.Positional, got, step.want)
		}
	}
	if saved, err := grains.Saved(env.Opts); err != nil || !data.Equal(saved, data.NewMap("roles", []string{"db"}, "site", data.NewMap("row", "b"))) {
		t.Errorf("the file holds %s: %v", saved, err)
	}
}

func TestParallelSavesAreAllKept(t *testing.T) {
	folder := t.TempDir()
	var saves sync.WaitGroup
	for i := range 8 {
		saves.Go(func() {
			if err := Save(newEnv(folder), Edit{Key: fmt.Sprint("g", i), Value: true}); err != nil {
				t.Error(err)
			}
		})
	}
	saves.Wait()
	if saved, err := grains.Saved(newEnv(folder).Opts); saved.Len() != 8 {
		t.Errorf("the file holds %s: %v", saved, err)
	}
}
