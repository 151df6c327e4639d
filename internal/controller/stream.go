package controller

import (
	"errors"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/secret"
)

// Line is a line that a command has printed, with its secrets hidden. It may hold control characters.
type Line struct {
	ID, Text string
	Stderr   bool
}

func (r *jobRun) checkStream() error {
	if r.job.Stream == nil || r.function.Is(module.RunsCommand) && !r.site.Plugins.Claims(r.job.Function) {
		return nil
	}
	return errors.New("--stream is only for -r, and for the built-in functions that run a command, such as cmd.run")
}

// newConsole returns what follows the host's command. flush hands on the last lines.
func (h *hostRun) newConsole() (_ *module.Console, flush func()) {
	if h.job.Stream == nil {
		return new(module.Console), func() {}
	}
	lines := func(stderr bool) *secret.Lines {
		return secret.NewLines(h.site.Secrets, func(text string) { h.job.Stream(Line{h.host.ID, text, stderr}) })
	}
	stdout, stderr := lines(false), lines(true)
	return &module.Console{Stdout: stdout, Stderr: stderr}, func() {
		stdout.Close()
		stderr.Close()
	}
}
