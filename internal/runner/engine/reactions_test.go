package engine

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/test/testkit"
)

type memoryLedger struct {
	keys map[string]bool
	adds int
	full bool
	boot string
}

func (l *memoryLedger) Owed() ([]string, error) { return slices.Collect(maps.Keys(l.keys)), nil }

func (l *memoryLedger) Boot() string { return l.boot }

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

func TestNoListenerRunsWithAnOutdatedPillar(t *testing.T) {
	const listens = "b: {cmd.wait: [name: 'true', listen: [a]]}\n"
	options := Options{Ledger: &memoryLedger{keys: map[string]bool{}}}
	options.Recompile = func(context.Context, *data.Map) (*data.Map, error) { return nil, errors.New("no pillar") }
	first := summary(testkit.Must(results(t, newEnv(), options, "a: CHANGE\n"+listens+"x: {CHANGE: [reload_pillar: true]}\ny: KEEP")))
	later := summary(testkit.Must(results(t, newEnv(), options, "a: KEEP\n"+listens)))
	if first != "a* b x!*" || later != "a b listener_b*" {
		t.Errorf("got %q and then %q", first, later)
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

// cutLedger keeps what it holds when a reaction has begun, as a host does that goes down at that moment.
type cutLedger struct {
	*memoryLedger
	atCut map[string]bool
}

func (l *cutLedger) Add(key, note string) error {
	err := l.memoryLedger.Add(key, note)
	if strings.Contains(key, begunIn) {
		l.atCut = maps.Clone(l.keys)
	}
	return err
}

func TestAReactionThatTookTheHostDownIsNotMadeAgain(t *testing.T) {
	const reboot = "\nb: {cmd.run: [name: 'true', onchanges: [a]]}"
	for name, test := range map[string]struct{ boot, first, want string }{
		"the host restarted":         {"new", "a: KEEP", "a b!"},
		"only the runner was killed": {"", "a: KEEP", "a b*"},
		"a new change calls for it":  {"new", "a: CHANGE", "a* b*"},
	} {
		cut := &cutLedger{memoryLedger: &memoryLedger{keys: map[string]bool{}}}
		testkit.Must(results(t, newEnv(), Options{Ledger: cut}, "a: CHANGE"+reboot))
		after := Options{Ledger: &memoryLedger{keys: cut.atCut, boot: test.boot}}
		first, second := testkit.Must(results(t, newEnv(), after, test.first+reboot)), testkit.Must(results(t, newEnv(), after, "a: KEEP"+reboot))
		if summary(first) != test.want || summary(second) != "a b" || len(cut.atCut) > 0 {
			t.Errorf("%s: got %q and then %q; left: %v", name, summary(first), summary(second), cut.atCut)
		}
	}
}

func TestAnotherSLSWithTheSameIDLeavesAReactionOwed(t *testing.T) {
	options := Options{Ledger: &memoryLedger{keys: map[string]bool{}}}
	run := func(sls, text string) (ran string) {
		chunks := chunksOf(t, text)
		for _, chunk := range chunks {
			chunk.Low.Set("__sls__", sls)
		}
		testkit.Check(t, Run(t.Context(), newEnv(), chunks, options, func(e outcome.Event) { ran += e.Return.Map("changes").Text("stdout") }))
		return ran
	}
	run("shop", "a: CHANGE\nb: {cmd.wait: [name: 'false', watch: [a]]}")
	if got := run("blog", "a: KEEP\nb: {cmd.wait: [name: echo blog, watch: [a]]}") + run("shop", "a: KEEP\nb: {cmd.wait: [name: echo shop, watch: [a]]}"); got != "shop" {
		t.Errorf("these reacted: %q", got)
	}
}
