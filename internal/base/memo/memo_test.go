package memo

import "testing"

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
