package service

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

// fakeInit has one service, and logs what is done to it. If it is deaf, its commands have no effect.
type fakeInit struct {
	manager
	status  Status
	boot    Boot
	deaf    bool
	broken  error
	actions []Action
}

func (f *fakeInit) Status(context.Context, string, string) (Status, error) {
	return f.status, f.broken
}

func (f *fakeInit) Boot(context.Context, string) (Boot, error) { return f.boot, f.broken }

func (f *fakeInit) Do(_ context.Context, action Action, _ string, _ Options) error {
	f.actions = append(f.actions, action)
	switch {
	case f.deaf:
	case action == Enable:
		f.boot = bootEnabled
	case action == disable:
		f.boot = bootDisabled
	default:
		f.status = Status{Exists: true, Running: action != stop}
	}
	return nil
}

func (f *fakeInit) host(t *testing.T) *statetest.Host {
	open = func(*module.Env) (manager, error) { return f, nil }
	t.Cleanup(func() { open = Open })
	return statetest.New(t)
}

var (
	stopped  = Status{Exists: true}
	starting = Status{Exists: true, Starting: true}
	running  = Status{Exists: true, Running: true}
)

func TestConverges(t *testing.T) {
	for _, test := range []struct {
		function string
		enable   any
		init     fakeInit
		want     string
	}{
		{"service.running", true, fakeInit{status: stopped}, "[start enable]"},
		{"service.running", false, fakeInit{status: running, boot: bootEnabled}, "[disable]"},
		{"service.running", true, fakeInit{status: stopped, boot: static}, "[start]"},
		{"service.dead", nil, fakeInit{status: running, boot: bootEnabled}, "[stop]"},
		{"service.dead", false, fakeInit{status: starting, boot: bootEnabled}, "[stop disable]"},
	} {
		test.init.host(t).Converge(test.function, "name", "app", "enable", test.enable)
		if got := fmt.Sprint(test.init.actions); got != test.want {
			t.Errorf("%s with enable=%v did %s, want %s", test.function, test.enable, got, test.want)
		}
	}
}

func TestFailsUnlessTheServiceEndsAsWanted(t *testing.T) {
	(&fakeInit{status: stopped, deaf: true}).host(t).Fails("has not changed", "service.running", "name", "app")
	(&fakeInit{status: running, deaf: true}).host(t).Fails("has not changed", "service.dead", "name", "app")
	(&fakeInit{status: running, deaf: true}).host(t).Fails("no effect", "service.enabled", "name", "app")
	new(fakeInit).host(t).Fails("no service app", "service.running", "name", "app")
	for _, function := range []string{"service.running", "service.dead", "service.enabled", "service.disabled"} {
		(&fakeInit{broken: errors.New("timed out")}).host(t).Fails("timed out", function, "name", "app")
	}
}
