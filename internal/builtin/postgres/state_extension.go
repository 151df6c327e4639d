package postgres

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("postgres_extension.present", Extension{})
	state.Register("postgres_extension.absent", NoExtension{})
}

// Extension keeps an extension installed in the database maintenance_db.
type Extension struct {
	Name    string `arg:"name,required"` // The extension.
	Schema  string `arg:"schema"`        // The schema for its objects.
	Version string `arg:"ext_version"`   // The version to install, or to update an older one to.
	Server

	_ struct{} `unsupported:"from_version" inert:"if_not_exists"`
}

// Validate implements [state.Validator].
func (s Extension) Validate() error { return checkName(s.Name) }

// Plan implements [state.State].
func (s Extension) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client := s.client(env)
	have, err := client.Extension(ctx, s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	want := extensionInfo{Schema: s.Schema, Version: s.Version}
	if have == nil {
		return oneStep("install the extension "+s.Name, s.Name, "Installed", func(ctx context.Context) error {
			return client.CreateExtension(ctx, s.Name, want)
		}), nil
	}
	if want.Schema = differing(want.Schema, have.Schema); slices.Compare(numbersIn(have.Version), numbersIn(want.Version)) >= 0 {
		want.Version = ""
	}
	p := new(state.Plan)
	if want != (extensionInfo{}) {
		step := p.Add("update the extension "+s.Name, func(ctx context.Context) error {
			return client.AlterExtension(ctx, s.Name, want)
		}).Reports(s.Name, "Upgraded")
		predictChange(step, "schema", have.Schema, want.Schema)
		predictChange(step, "version", have.Version, want.Version)
	}
	return p, nil
}

func numbersIn(version string) (numbers []int) {
	for digits := range strings.FieldsFuncSeq(version, func(r rune) bool { return !unicode.IsDigit(r) }) {
		number, _ := strconv.Atoi(digits)
		numbers = append(numbers, number)
	}
	return numbers
}

// NoExtension removes an extension from the database maintenance_db.
type NoExtension struct {
	Name     string        `arg:"name,required"` // The extension.
	Restrict bool          `arg:"restrict"`      // Fail if anything depends on it.
	Cascade  arg.Opt[bool] `arg:"cascade"`       // Also remove what depends on it; true unless restrict is.
	Server

	_ struct{} `inert:"if_exists"`
}

// Validate implements [state.Validator].
func (s NoExtension) Validate() error {
	if s.Restrict && s.Cascade.Value {
		return errors.New("only one of restrict and cascade may be true")
	}
	return checkName(s.Name)
}

// Plan implements [state.State].
func (s NoExtension) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client := s.client(env)
	have, err := client.Extension(ctx, s.Name)
	if goneWithDatabase(ctx, client, err) {
		err = nil
	}
	return planDrop(env, have, err, "extension", s.Name, func(ctx context.Context, name string) error {
		return client.DropExtension(ctx, name, s.Cascade.Or(!s.Restrict))
	})
}
