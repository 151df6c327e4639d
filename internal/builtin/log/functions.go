// Package log is the log.* functions, by which a template writes to the run's log.
package log

import (
	"context"
	"log/slog"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("log.debug", module.Pure, Args{}, Debug)
	module.Register("log.info", module.Pure, Args{}, Info)
	module.Register("log.warning", module.Pure, Args{}, Warning)
	module.Register("log.error", module.Pure, Args{}, Error)
	module.Register("log.critical", module.Pure, Args{}, Error)
	module.Register("log.exception", module.Pure, Args{}, Error)
}

// Args are the arguments of the log functions.
type Args struct {
	Message data.Value `arg:"message,required"` // What to log.
}

func (a Args) write(ctx context.Context, env *module.Env, level slog.Level) (bool, error) {
	if !env.Log.Enabled(ctx, level) {
		return true, nil
	}
	message := data.Str(a.Message)
	write := func() (bool, error) {
		env.Log.Log(ctx, level, env.Secrets.Hide(message))
		return true, nil
	}
	if level == slog.LevelWarn {
		// A formula's map.jinja repeats its warnings for every file that imports it.
		return memo.Get(env.Memo, warning(message), write)
	}
	return write()
}

type warning string

// Debug logs a message at the debug level.
func Debug(ctx context.Context, env *module.Env, a Args) (bool, error) {
	return a.write(ctx, env, slog.LevelDebug)
}

// Info logs a message at the info level.
func Info(ctx context.Context, env *module.Env, a Args) (bool, error) {
	return a.write(ctx, env, slog.LevelInfo)
}

// Warning logs a warning.
func Warning(ctx context.Context, env *module.Env, a Args) (bool, error) {
	return a.write(ctx, env, slog.LevelWarn)
}

// Error logs an error. The run goes on.
func Error(ctx context.Context, env *module.Env, a Args) (bool, error) {
	return a.write(ctx, env, slog.LevelError)
}
