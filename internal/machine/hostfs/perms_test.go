package hostfs

import (
	"fmt"
	"io"
	"testing"

	"github.com/xssh/xssh/internal/machine/account"
)

func TestOnlyAnUnknownAccountMayBeANumberOrYetToCome(t *testing.T) {
	for _, c := range []struct {
		name   string
		answer error
		want   string
	}{
		{"ops", account.ErrUnknown, fmt.Sprint(notYet, nil)},
		{"1000", account.ErrUnknown, "1000 <nil>"},
		{"ops", io.EOF, "0 EOF"},
		{"1000", io.EOF, "0 EOF"},
	} {
		id, err := Account{given: c.name}.resolve(func(string) (int, error) { return 0, c.answer }, true)
		if got := fmt.Sprint(id.Number.Value, err); got != c.want {
			t.Errorf("%s, looked up with %v: got %s, want %s", c.name, c.answer, got, c.want)
		}
	}
}
