package debconf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("debconf.set", Set{})
	state.Register("debconf.set_file", SetFile{})
}

// Set answers the questions of a package.
type Set struct {
	Name string    `arg:"name,required"` // The package.
	Data *data.Map `arg:"data,required"` // A map from each question to its type and value.

	_ struct{} `unknown:"warn"`
}

func (s Set) answers() (answers []Answer, err error) {
	for question := range s.Data.All() {
		fields := s.Data.Map(question)
		a := Answer{Package: s.Name, Question: data.Str(question), Type: fields.Text("type"), Value: fields.Text("value")}
		if !fields.Has("value") {
			return nil, fmt.Errorf("the question %s must have a type and a value", a.Question)
		}
		if a.Type == "boolean" || a.Type == "seen" {
			a.Value = fmt.Sprint(data.Truth(fields.Get("value")))
		}
		answers, err = append(answers, a), errors.Join(err, a.Validate())
	}
	return answers, err
}

// Validate implements [state.Validator].
func (s Set) Validate() error {
	_, err := s.answers()
	return err
}

// Warnings implements [state.Warner].
func (s Set) Warnings() (warnings []string) {
	for question := range s.Data.All() {
		if fields := s.Data.Map(question); fields.Text("type") == "boolean" && fields.Get("value") == "false" {
			warnings = append(warnings, fmt.Sprintf("the answer to %s is in quotes, and as in Salt any text means true: remove the quotes", data.Str(question)))
		}
	}
	return warnings
}

// Edits implements [state.Editor].
func (Set) Edits(env *module.Env) []string { return []string{databaseFile(env, "config")} }

// Plan implements [state.State].
func (s Set) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	answers, err := s.answers()
	if err != nil {
		return nil, err
	}
	return plan(env, answers, (*state.Step).Reports)
}

// SetFile answers the questions in a file for debconf-set-selections. As in Salt, a real run lists no changes.
type SetFile struct {
	Name   string `arg:"name,required"`   // A name for the state.
	Source string `arg:"source,required"` // The file, as a URL or a path.
	fetch.Template
	Extra *data.Map `arg:"kwargs,extra"` // Further variables for the template.
}

// Warnings implements [state.Warner].
func (s SetFile) Warnings() []string { return s.Engine.Unused(s, s.Extra) }

// Drafts implements [fetch.Drafter].
func (s SetFile) Drafts(context.Context, *module.Env) ([]fetch.Draft, error) {
	return []fetch.Draft{{Template: s.Template, URLs: []string{s.Source}, Own: func(string) *data.Map { return s.Extra }}}, nil
}

// Sources implements [state.Sourcer].
func (s SetFile) Sources() []state.Source {
	return []state.Source{{URLs: []string{s.Source}, Use: s.Engine.Use(state.Read)}}
}

// Edits implements [state.Editor].
func (SetFile) Edits(env *module.Env) []string { return []string{databaseFile(env, "config")} }

// Plan implements [state.State].
func (s SetFile) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	answers, err := state.Once(ctx, "answers", func() ([]Answer, error) { return load(ctx, env, s.Source, s.Template, s.Extra) })
	if err != nil {
		return fetch.Postpone(ctx, env, err)
	}
	return plan(env, answers, (*state.Step).Predicts)
}

func plan(env *module.Env, answers []Answer, report func(*state.Step, string, any) *state.Step) (*state.Plan, error) {
	db, err := read(env, slices.ContainsFunc(answers, func(a Answer) bool { return a.Type == "password" }))
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	var questions []string
	wrong := slices.DeleteFunc(lasting(answers), db.Has)
	for _, a := range wrong {
		questions = append(questions, a.Question)
	}
	if len(wrong) == 0 {
		return p, nil
	}
	// All of them, in order: a line may undo what an earlier one does to the same question.
	step := p.Add("answer "+strings.Join(questions, ", "), func(ctx context.Context) error { return setAnswers(ctx, env, answers...) })
	for _, a := range wrong {
		if a.Type == "password" {
			a.Value = "(password hidden)"
		}
		report(step, a.Question, a.Value)
	}
	return p, nil
}
