package engine

import (
	"slices"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestEachNameOwesItsOwnReaction(t *testing.T) {
	for name, test := range map[string]struct {
		sls  string
		want []string // when a changes, and in the two runs after that
	}{
		"each watches its own": {"z: KEEP\nb: {cmd.wait: [names: [{'true': [watch: [a]]}, {':': [watch: [z]]}]]}", []string{"a* z b b*", "a z b b", "a z b b"}},
		"only one listens":     {"z: {KEEP: [listen_in: [cmd: ':']]}\ny: {KEEP: [onchanges: [a]]}\nx: {CHANGE: [onchanges: [a], listen_in: [cmd: 'true']]}\nb: {cmd.wait: [names: ['true', ':']]}", []string{"a* z y x* b b listener_b*", "a z y x b b", "a z y x b b"}},
		"one goes on failing":  {"b: {cmd.wait: [names: ['true', 'false'], watch: [a]]}", []string{"a* b!* b*", "a b!* b", "a b!* b"}},
	} {
		ledger := &memoryLedger{keys: map[string]bool{}}
		var got []string
		for _, a := range []string{"a: CHANGE\n", "a: KEEP\n", "a: KEEP\n"} {
			got = append(got, summary(testkit.Must(results(t, newEnv(), Options{Ledger: ledger}, a+test.sls))))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
