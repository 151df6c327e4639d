package module

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestTheReasonForFalseIsLoggedOrHandedOver(t *testing.T) {
	var log strings.Builder
	env := NewEnv(data.Target{})
	env.Log = slog.New(slog.NewTextHandler(&log, nil))
	ctx, failed := TrackFailure(t.Context())
	var reason error
	if env.AnswerFalse(ctx, errors.New("first")) || env.AnswerFalse(WithReason(ctx, &reason), errors.New("second")) || !failed() {
		t.Error("it must be false, and count as a failure")
	}
	if got := log.String(); !strings.Contains(got, "first") || strings.Contains(got, "second") || reason.Error() != "second" {
		t.Errorf("logged %q, and handed over %v", got, reason)
	}
}
