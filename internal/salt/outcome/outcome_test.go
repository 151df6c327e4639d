package outcome

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestOnlyTrueAndNullAreNoFailure(t *testing.T) {
	for _, c := range []struct {
		ret  *data.Map
		want Verdict
	}{
		{data.NewMap("result", true, "changes", new(data.Map)), Clean},
		{data.NewMap("result", true, "changes", data.NewMap("a", 1)), Changed},
		{data.NewMap("result", nil), Pending},
		{data.NewMap("result", false, "changes", data.NewMap("a", 1)), Failed},
		{data.NewMap("result", "True"), Failed},
		{nil, Failed},
	} {
		if got := VerdictOf(c.ret); got != c.want {
			t.Errorf("%v is %s, not %s", c.ret, got, c.want)
		}
	}
}

func TestANameMayHoldTheSeparator(t *testing.T) {
	const key = "cmd_|-id_|-a_|-b_|-run"
	if tag, _ := ParseTag(key); tag != (Tag{"id", "a_|-b", "cmd.run"}) || tag.Key() != key {
		t.Errorf("got %+v", tag)
	}
	if _, ok := ParseTag("cmd_|-id_|-run"); ok {
		t.Error("three parts make a tag")
	}
}

// What passes for states is taken to be masked already.
func TestOnlyResultsUnderTagsAreStates(t *testing.T) {
	result := data.NewMap("result", true)
	for _, c := range []struct {
		value data.Value
		want  bool
	}{
		{data.NewMap("cmd_|-a_|-b_|-run", result, "cmd_|-_|-_|-run", result), true},
		{data.NewMap("cmd_|-a_|-b_|-run", result, "cmd_|-a_|-run", result), false},
		{data.NewMap("cmd_|-a_|-b_|-run", data.NewMap("comment", "")), false},
		{data.NewMap("cmd_|-a_|-b_|-run", "text"), false},
		{new(data.Map), false},
		{"cmd_|-a_|-b_|-run", false},
		{nil, false},
	} {
		if states, ok := States(c.value); AreStates(c.value) != c.want || ok != c.want || (states != nil) != c.want {
			t.Errorf("%s: got %v, %v", data.Repr(c.value), states, ok)
		}
	}
}
