package memo

import (
	"context"
	"errors"
	"testing"
)

func TestGetComputesOnceUntilForgotten(t *testing.T) {
	var table Table
	calls := 0
	get := func() int {
		value, _ := Get(&table, "key", func() (int, error) { calls++; return calls, nil })
		return value
	}
	first, again := get(), get()
	table.Forget("key")
	if afresh := get(); first != 1 || again != 1 || afresh != 2 {
		t.Errorf("got %d, %d and %d", first, again, afresh)
	}
	if got := [2]bool{table.First("other"), table.First("other")}; got != [2]bool{true, false} {
		t.Errorf("First gives %v", got)
	}
}

func TestAPanicLeavesAnErrorAndNotTheZeroValue(t *testing.T) {
	var table Table
	func() {
		defer func() { _ = recover() }()
		_, _ = Get(&table, "key", func() ([]string, error) { panic("a bug") })
	}()
	if value, err := Get(&table, "key", func() ([]string, error) { return nil, nil }); err == nil {
		t.Errorf("got %v and no error", value)
	}
}

func TestWorkThatOneCallerGaveUpIsDoneAgainForOneThatWaited(t *testing.T) {
	var table Table
	ctx, cancel := context.WithCancel(t.Context())
	begun, first := make(chan struct{}), make(chan error)
	go func() {
		_, err := GetWithin(ctx, &table, "key", func() (string, error) {
			close(begun)
			<-ctx.Done()
			return "", ctx.Err()
		})
		first <- err
	}()
	<-begun
	go cancel()
	value, err := GetWithin(t.Context(), &table, "key", func() (string, error) { return "done", nil })
	if cut := <-first; value != "done" || err != nil || !errors.Is(cut, context.Canceled) {
		t.Errorf("the first caller got %v, and the second %q, %v", cut, value, err)
	}
}
