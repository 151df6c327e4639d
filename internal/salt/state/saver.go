package state

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/xssh/xssh/internal/salt/module"
)

// Setting is a kind of thing that a rollback puts back, and that a program keeps instead of a path: a crontab, say.
// The files that a state changes are saved without its help: see package alter.
type Setting struct {
	// Read returns the same text for as long as the setting is the same.
	Read func(ctx context.Context, env *module.Env, name string) (string, error)
	// Restore is called in the reverse order of the run, and may be called again.
	Restore func(ctx context.Context, env *module.Env, name, was string) error
	// Resume plans what has to wait until all files are back, such as starting a service. It may be nil.
	Resume func(ctx context.Context, env *module.Env, name, was string) (*Plan, error)
	// Volatile says that it changes by itself, so that a change since the run is no reason to refuse a rollback.
	Volatile bool
	// Firewalls returns those of its names by which a command could bar a login to this host. It may be nil.
	Firewalls func() []string
}

var settings = map[string]Setting{}

// RegisterSetting adds a kind of setting. Its name is stored on hosts, and shown before that of each setting.
func RegisterSetting(kind string, setting Setting) { settings[kind] = setting }

// SettingOf returns a kind of setting, and whether there is one of that name.
func SettingOf(kind string) (Setting, bool) {
	setting, known := settings[kind]
	return setting, known
}

// Firewalls yields the kind and name of each setting by which a command could bar a login.
func Firewalls() iter.Seq2[string, string] {
	return func(yield func(kind, name string) bool) {
		for _, kind := range slices.Sorted(maps.Keys(settings)) {
			if settings[kind].Firewalls == nil {
				continue
			}
			for _, name := range settings[kind].Firewalls() {
				if !yield(kind, name) {
					return
				}
			}
		}
	}
}

// Saver keeps what one state replaces, for a rollback. After an error the change must not be made.
type Saver interface {
	// Begin is called before the first step.
	Begin(ctx context.Context) error
	SaveSetting(ctx context.Context, kind, name string) error
}

type (
	saverKey       struct{}
	rollingBackKey struct{}
)

// WithSaver returns the context for a state of a run that can be undone.
func WithSaver(ctx context.Context, saver Saver) context.Context {
	return context.WithValue(ctx, saverKey{}, saver)
}

// BeforeSetting is for just before a setting is changed. After an error it must not be.
func BeforeSetting(ctx context.Context, kind, name string) error {
	if saver, ok := ctx.Value(saverKey{}).(Saver); ok {
		return saver.SaveSetting(ctx, kind, name)
	}
	return nil
}

func beginSaving(ctx context.Context, plan *Plan) error {
	if saver, ok := ctx.Value(saverKey{}).(Saver); ok && !plan.Empty() {
		return saver.Begin(ctx)
	}
	return nil
}

// WithRollingBack returns the context for the reactions to what a rollback has restored.
func WithRollingBack(ctx context.Context) context.Context {
	return context.WithValue(ctx, rollingBackKey{}, true)
}

// RollingBack reports whether a reaction follows a rollback, so that it must not bring about what its state declares.
func RollingBack(ctx context.Context) bool { return ctx.Value(rollingBackKey{}) != nil }
