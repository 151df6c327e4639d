package file

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.accumulated", Accumulated{}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Accumulated gathers text for a later file.blockreplace, or for the accumulator variable of a file.managed template.
type Accumulated struct {
	Name     string     `arg:"name,required"`     // The accumulator's name.
	Filename string     `arg:"filename,required"` // The file that the text is for.
	Text     data.Value `arg:"text,required"`     // The text, or a list of texts.

	_ struct{} `unknown:"warn"`
}

// Plan implements [state.State]. It changes nothing on the host, so it does its work at once.
func (s Accumulated) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	if s.Text == nil {
		return nil, errors.New("there is no text to accumulate")
	}
	var users []string
	self := state.RunningIn(ctx).Chunk.Low
	for _, requisite := range []string{"require_in", "watch_in"} {
		items, _ := data.Items(self.Get(requisite))
		for _, item := range items {
			if target, ok := item.(*data.Map); !ok {
				users = append(users, data.Str(item))
			} else if target.Has("file") {
				users = append(users, target.Text("file"))
			}
		}
	}
	if self != nil && len(users) == 0 {
		return nil, errors.New("no file state uses this accumulator: name one in require_in or watch_in")
	}
	items, ok := data.Items(s.Text)
	if !ok {
		items = []data.Value{s.Text}
	}
	accumulatorsOf(env).add(s.Filename, s.Name, users, items)
	return state.Unchanged("The accumulator %s for %s holds the text", s.Name, s.Filename), nil
}

// accumulators is what file.accumulated has gathered during the run.
type accumulators struct {
	mu     sync.Mutex
	byFile map[string][]*accumulator
}

type accumulator struct {
	name  string
	users []string // the states that it is meant for
	items []data.Value
}

type accumulatorsKey struct{}

func accumulatorsOf(env *module.Env) *accumulators {
	all, _ := memo.Get(env.Memo, accumulatorsKey{}, func() (*accumulators, error) {
		return &accumulators{byFile: map[string][]*accumulator{}}, nil
	})
	return all
}

func (all *accumulators) add(file, name string, users []string, items []data.Value) {
	all.mu.Lock()
	defer all.mu.Unlock()
	i := slices.IndexFunc(all.byFile[file], func(a *accumulator) bool { return a.name == name })
	if i < 0 {
		i = len(all.byFile[file])
		all.byFile[file] = append(all.byFile[file], &accumulator{name: name})
	}
	a := all.byFile[file][i]
	a.users = append(a.users, users...)
	for _, item := range items {
		if !slices.ContainsFunc(a.items, func(other data.Value) bool { return data.Equal(item, other) }) {
			a.items = append(a.items, item)
		}
	}
}

// variable returns a file's accumulators for a template, or nil if it has none.
func (all *accumulators) variable(file string) *data.Map {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.byFile[file]) == 0 {
		return nil
	}
	variable := new(data.Map)
	for _, a := range all.byFile[file] {
		variable.Set(a.name, data.NewList(a.items...))
	}
	return variable
}

// lines returns a file's text that is meant for the state with this id, or all of it if none is.
func (all *accumulators) lines(file, id string) (lines []string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	meant := func(a *accumulator) bool { return slices.Contains(a.users, id) }
	anyMeant := slices.ContainsFunc(all.byFile[file], meant)
	for _, a := range all.byFile[file] {
		if meant(a) || !anyMeant {
			for _, item := range a.items {
				lines = append(lines, data.Str(item))
			}
		}
	}
	return lines
}
