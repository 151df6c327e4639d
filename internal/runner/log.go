package runner

import (
	"context"
	"log/slog"

	"github.com/xssh/xssh/internal/runner/wire"
)

// logForwarder sends log records to the controller, each as one text.
type logForwarder struct {
	peer  *wire.Peer
	level slog.Level
	attrs string
}

func (f *logForwarder) Enabled(_ context.Context, level slog.Level) bool { return level >= f.level }

func (f *logForwarder) Handle(_ context.Context, record slog.Record) error {
	text := record.Message + f.attrs
	for attr := range record.Attrs {
		text += " " + attr.String()
	}
	return f.peer.Post(0, &wire.Log{Level: record.Level, Text: text})
}

func (f *logForwarder) WithAttrs(attrs []slog.Attr) slog.Handler {
	longer := *f
	for _, attr := range attrs {
		longer.attrs += " " + attr.String()
	}
	return &longer
}

func (f *logForwarder) WithGroup(string) slog.Handler { return f }
