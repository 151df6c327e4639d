// Package outcome reads a host's state return.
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

// Tag is what the key of a state's result says.
type Tag struct{ ID, Name, Function string }

const tagSeparator = "_|-"

// ParseTag reads module_|-id_|-name_|-function.
func ParseTag(text string) (Tag, bool) {
	module, rest, _ := strings.Cut(text, tagSeparator)
	id, rest, _ := strings.Cut(rest, tagSeparator)
	last := strings.LastIndex(rest, tagSeparator)
	if last < 0 {
		return Tag{}, false
	}
	return Tag{ID: id, Name: rest[:last], Function: module + "." + rest[last+len(tagSeparator):]}, true
}

// Key is the reverse of ParseTag.
func (t Tag) Key() string {
	module, function, _ := strings.Cut(t.Function, ".")
	return Key(module, t.ID, t.Name, function)
}

// Key returns the key of a state's result.
func Key(module, id, name, function string) string {
	return module + tagSeparator + id + tagSeparator + name + tagSeparator + function
}

// Event is a state starting or, with Return set, finished.
type Event struct {
	Tag    string
	Return *data.Map // name, result, changes, comment, __run_num__, __id__, __sls__, start_time, duration
}

// SourceKey is where the controller puts a failed state's SLS file and line.
const SourceKey = "__source__"

// State is one state's result.
type State struct {
	Tag
	SLS          string
	Source       string // see SourceKey
	Verdict      Verdict
	Comment      string
	Changes      data.Value
	Warnings     []string
	Milliseconds float64
	Return       *data.Map // all that the host sent
}

// States returns the states of a return in the order that they ran, or false if v is not a state return.
func States(v data.Value) ([]State, bool) {
	if !AreStates(v) {
		return nil, false
	}
	m := v.(*data.Map)
	states := make([]State, 0, m.Len())
	for key, value := range m.All() {
		ret := value.(*data.Map)
		tag, _ := ParseTag(data.Str(key))
		states = append(states, State{
			Tag: tag, SLS: ret.Text("__sls__"), Source: ret.Text(SourceKey),
			Verdict: VerdictOf(ret), Comment: strings.TrimSpace(ret.Text("comment")), Changes: ret.Get("changes"),
			Warnings: Texts(ret.Get("warnings")), Milliseconds: number(ret.Get("duration")), Return: ret,
		})
	}
	slices.SortStableFunc(states, func(a, b State) int {
		return cmp.Compare(number(a.Return.Get("__run_num__")), number(b.Return.Get("__run_num__")))
	})
	return states, true
}

// AreStates reports whether a value is the results of one or more states.
func AreStates(v data.Value) bool {
	m, _ := v.(*data.Map)
	for key, value := range m.All() {
		ret, _ := value.(*data.Map)
		if _, isTag := ParseTag(data.Str(key)); !isTag || !ret.Has("result") {
			return false
		}
	}
	return m.Len() > 0
}

// At returns what follows a state's name to say where it is declared, or "" if that is not known.
func At(source string) string {
	if source == "" {
		return ""
	}
	return " at " + source
}

// VerdictOf judges one state's return. One with no result has failed.
func VerdictOf(ret *data.Map) Verdict {
	switch result, present := ret.Lookup("result"); {
	case present && result == nil:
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
