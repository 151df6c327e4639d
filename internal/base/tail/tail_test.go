package tail

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyTheEndIsKept(t *testing.T) {
	var b Buffer
	fmt.Fprint(&b, "first", strings.Repeat("-", kept))
	fmt.Fprint(&b, "last")
	if got := b.Last(6); got != "--last" {
		t.Errorf("got %q", got)
	}
	if all := b.Take(); len(all) != kept || b.Last(6) != "" {
		t.Errorf("took %d bytes, and left %q", len(all), b.Last(6))
	}
}
