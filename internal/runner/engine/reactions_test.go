package engine

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

type memoryLedger struct {
	keys map[string]bool
	adds int
	full bool
}

func (l *memoryLedger) Owed() ([]string, error) { return slices.Collect(maps.Keys(l.keys)), nil }

func (l *memoryLedger) Add(key, _ string) error {
	if l.full {
		return errors.New("no room")
	}
	l.keys[key] = true
	l.adds++
	return nil
}

func (l *memoryLedger) Remove(key string) error {
	delete(l.keys, key)
	return nil
}

func TestAReactionThatIsOwedIsMadeUpFor(t *testing.T) {
	const waits = "b: {cmd.wait: [name: 'true', watch: [a]]}"
	for name, test := range map[string]struct{ first, later, want string }{
		"another requisite failed":                             {"a: CHANGE\nx: FAIL\nb: {cmd.wait: [name: 'true', watch: [a, x]]}", waits, "a b*"},
		"the reaction failed, and its command was then edited": {"a: CHANGE\nb: {cmd.wait: [name: 'false', watch: [a]]}", waits, "a b*"},
		"failhard ended the run":                               {"a: CHANGE\nx: {FAIL: [failhard: true]}\n" + waits, waits, "a b*"},
		"the watched state failed half way":                    {"a: test.fail_with_changes\n" + waits, waits, "a b*"},
		"onchanges":                                            {"a: CHANGE\nb: {cmd.run: [name: 'false', onchanges: [a]]}", "b: {cmd.run: [name: 'true', onchanges: [a]]}", "a b*"},
		"listen":                                               {"a: CHANGE\nb: {cmd.wait: [name: 'false', listen: [a]]}", "b: {cmd.wait: [name: 'true', listen: [a]]}", "a b listener_b*"},
		"one of several names failed":                          {"a: CHANGE\nb: {cmd.wait: [names: ['false', 'true'], watch: [a]]}", waits, "a b*"},
		"it was made":                                          {"a: CHANGE\n" + waits, waits, "a b"},
		"its condition excused it":                             {"a: CHANGE\nb: {cmd.wait: [name: 'false', unless: 'true', watch: [a]]}", waits, "a b"},
		"the watched state failed and changed nothing":         {"a: {cmd.run: [cwd: /no/such]}\n" + waits, waits, "a b"},
		"a command turned out to change nothing":               {"a: {cmd.run: [name: 'true', stateful: true]}\n" + waits, waits, "a b"},
	} {
		ledger := &memoryLedger{keys: map[string]bool{}}
		run := func(sls string, dry bool) string {
			env := newEnv()
			env.Test = dry
			return summary(testkit.Must(results(t, env, Options{Ledger: ledger}, sls)))
		}
		run(test.first, false)
		later := "a: KEEP\n" + test.later
		got := []string{run(later, true), run(later, false), run(later, false)}
		want := []string{strings.ReplaceAll(test.want, "*", "?*"), test.want, strings.NewReplacer(" listener_b*", "", "*", "").Replace(test.want)}
		if !slices.Equal(got, want) || len(ledger.keys) > 0 {
			t.Errorf("%s: a dry run and two real ones gave %q, want %q; still owed: %v", name, got, want, ledger.keys)
		}
	}
}

func TestOnchangesWaitsUntilAFailedStateIsMended(t *testing.T) {
	for _, kind := range []string{"onchanges", "onchanges_any"} {
		ledger := &memoryLedger{keys: map[string]bool{}}
		var got []string
		for _, a := range []string{"test.fail_with_changes", "FAIL", "KEEP", "KEEP"} {
			got = append(got, summary(testkit.Must(results(t, newEnv(), Options{Ledger: ledger}, "a: "+a+"\nb: {CHANGE: ["+kind+": [a]]}"))))
		}
		if want := []string{"a!* b", "a! b", "a b*", "a b"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
	if got := summary(testkit.Must(results(t, newEnv(), Options{}, "a: FAIL\nb: CHANGE\nc: {CHANGE: [onchanges: [a, b]]}"))); got != "a! b* c*" {
		t.Errorf("with one failed and one changed: got %s", got)
	}
}

func TestAReactionIsRecordedOnceAndBeforeTheChange(t *testing.T) {
	const sls = "a1: {probe.run: [name: DIR/1]}\na2: {probe.run: [name: DIR/2]}\nb: {KEEP: [watch: [a*]]}"
	for full, want := range map[bool]string{false: "a1* a2* b*", true: "a1! a2! b!"} {
		ledger := &memoryLedger{keys: map[string]bool{}, full: full}
		returns := testkit.Must(results(t, newEnv(), Options{Ledger: ledger}, sls))
		_, err := os.Stat(returns[0].Text("name"))
		if got := summary(returns); got != want || full != (err != nil) || ledger.adds > 1 {
			t.Errorf("full=%v: got %s after %d writes, and for the first file %v", full, got, ledger.adds, err)
		}
	}
}
