package module

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/machine/shell"
)

// LogCommands returns a context whose commands are logged, if the log takes debug lines.
// Their variables, input and output are left out, since that is where modules pass passwords.
func (e *Env) LogCommands(ctx context.Context) context.Context {
	log, secrets := e.Log, e.Secrets
	if !log.Enabled(ctx, slog.LevelDebug) {
		return ctx
	}
	return shell.WithWatcher(ctx, func(c shell.Command) func(int, error) {
		// Each word is masked by itself, since a short secret is found only as a whole value.
		show := func(word string) string { return shlex.Quote(secrets.Hide(word)) }
		var words []string
		for _, word := range c.Argv {
			words = append(words, show(word))
		}
		if c.Unlogged {
			words = []string{"a command with output_loglevel: quiet"}
		}
		where := ""
		if c.User != "" {
			where = " as " + show(c.User)
		}
		if c.Dir != "" {
			where += " in " + show(c.Dir)
		}
		log.Debug("running" + where + ": " + strings.Join(words, " "))
		started := time.Now()
		return func(status int, err error) {
			took := time.Since(started).Round(100 * time.Microsecond)
			switch {
			case err == nil:
				log.Debug(fmt.Sprintf("%s exited with status %d after %v", words[0], status, took))
			case c.Unlogged:
				log.Debug(words[0] + " did not finish")
			default:
				log.Debug(secrets.Hide(err.Error()))
			}
		}
	})
}
