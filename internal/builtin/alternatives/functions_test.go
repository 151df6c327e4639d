package alternatives

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseStatus(t *testing.T) {
	for printed, want := range map[string]Status{
		"vi - manual mode\n  link currently points to /bin/a\n  link vi is /bin/vi\n/bin/a - priority -5\n  slave vi.1: /man/a\n": {Link: "/bin/vi", Priorities: map[string]int{"/bin/a": -5}},
		"vi - status is auto.\n link currently points to /bin/b c\n/bin/b c - family b.x86_64 priority 18\n slave x: /y\n":        {Auto: true, Priorities: map[string]int{"/bin/b c": 18}},
	} {
		if diff := cmp.Diff(want, parseStatus("vi", printed)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
