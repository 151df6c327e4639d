// Package outcome reads a host's state return for those who show it to people.
// The return comes from the host, so no field is trusted to have its usual type.
package outcome

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

// Verdict is how a state ended.
type Verdict string

// The verdicts.
const (
	Clean   Verdict = "clean"
	Changed Verdict = "changed"
	Pending Verdict = "pending" // a dry run predicts a change
	Failed  Verdict = "failed"
)

// State is one state's result.
type State struct {
	ID, Name, Function, SLS string
	Verdict                 Verdict
	Comment                 string
	Changes                 data.Value
	Warnings                []string
	Milliseconds            float64
	Return                  *data.Map // all that the host sent
}

// States returns the states of a return in the order that they ran, or false if v is not a state return.
func States(v data.Value) ([]State, bool) {
	m, _ := v.(*data.Map)
	var states []State
	for key, value := range m.All() {
		ret, _ := value.(*data.Map)
		tag := strings.Split(data.Str(key), "_|-")
		if len(tag) < 4 || !ret.Has("result") {
			return nil, false
		}
		last := len(tag) - 1
		states = append(states, State{
			ID: tag[1], Name: strings.Join(tag[2:last], "_|-"), Function: tag[0] + "." + tag[last], SLS: ret.Text("__sls__"),
			Verdict: verdict(ret), Comment: strings.TrimSpace(ret.Text("comment")), Changes: ret.Get("changes"),
			Warnings: Texts(ret.Get("warnings")), Milliseconds: number(ret.Get("duration")), Return: ret,
		})
	}
	slices.SortStableFunc(states, func(a, b State) int {
		return cmp.Compare(number(a.Return.Get("__run_num__")), number(b.Return.Get("__run_num__")))
	})
	return states, states != nil
}

func verdict(ret *data.Map) Verdict {
	switch result := ret.Get("result"); {
	case result == nil:
		return Pending
	case !data.Equal(result, true):
		return Failed
	case data.Truth(ret.Get("changes")):
		return Changed
	}
	return Clean
}

func number(v data.Value) float64 {
	if n, ok := v.(int64); ok {
		return float64(n)
	}
	f, _ := v.(float64)
	return f
}

// Texts returns a list's items as text. Another value counts as a list of one, and null as none.
func Texts(v data.Value) []string {
	items, isList := data.Items(v)
	if !isList && v != nil {
		items = []data.Value{v}
	}
	var texts []string
	for _, item := range items {
		texts = append(texts, data.Str(item))
	}
	return texts
}
