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
	module.Register("log.debug", module.Pure, args{}, debug)
	module.Register("log.info", module.Pure, args{}, info)
	module.Register("log.warning", module.Pure, args{}, Warning)
	module.Register("log.error", module.Pure, args{}, Error)
	module.Register("log.critical", module.Pure, args{}, Error)
	module.Register("log.exception", module.Pure, args{}, Error)
}

// args are the arguments of the log functions.
type args struct {
	Message data.Value `arg:"message,required"` // What to log.
}

func (a args) write(ctx context.Context, env *module.Env, level slog.Level) (bool, error) {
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

// debug logs a message at the debug level.
func debug(ctx context.Context, env *module.Env, a args) (bool, error) {
	return a.write(ctx, env, slog.LevelDebug)
}

// info logs a message at the info level.
func info(ctx context.Context, env *module.Env, a args) (bool, error) {
	return a.write(ctx, env, slog.LevelInfo)
}

// Warning logs a warning.
func Warning(ctx context.Context, env *module.Env, a args) (bool, error) {
	return a.write(ctx, env, slog.LevelWarn)
}

// Error logs an error. The run goes on.
func Error(ctx context.Context, env *module.Env, a args) (bool, error) {
	return a.write(ctx, env, slog.LevelError)
}
