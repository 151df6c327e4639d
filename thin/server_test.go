package thin

import (
	"context"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/plugin"
)

func TestLendingIsBounded(t *testing.T) {
	answer := data.NewMap("salt", data.NewMap("text", strings.Repeat("x", 1<<20)))
	library := func(context.Context, plugin.Question, string) (data.Value, error) { return answer, nil }
	s, lent := new(server), 0
	for lent < 1000 && s.lend(t.Context(), library, &wire.Borrow{}).Err() == nil {
		lent++
	}
	if want := maxBorrowedBytes>>20 + 1; lent != want {
		t.Errorf("lent %d MB, want %d", lent, want)
	}
}
