package state

import (
	"context"
	"errors"
	"testing"
)

func TestAStepThatOnlyPreparesIsNoChange(t *testing.T) {
	for prepares, want := range map[bool]string{true: "{}", false: "{'done': 'fetch'}"} {
		p := new(Plan)
		if step := p.Add("fetch", func(context.Context) error { return nil }); prepares {
			step.Prepares()
		}
		p.Add("merge", func(context.Context) error { return errors.New("no") })
		if got := p.Apply(t.Context()).Changes.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
