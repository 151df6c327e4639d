package pkgmgr

import (
	"context"
	"log/slog"
)

type warningsKey struct{}

// WithWarnings returns a context in which [Warn] adds to a list.
func WithWarnings(ctx context.Context, warnings *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, warnings)
}

// Warn tells of a fault that did not stop the work: in the context's list if it has one, and otherwise in the log.
func Warn(ctx context.Context, log *slog.Logger, warning string) {
	if warnings, ok := ctx.Value(warningsKey{}).(*[]string); ok {
		*warnings = append(*warnings, warning)
	} else {
		log.Warn(warning)
	}
}
