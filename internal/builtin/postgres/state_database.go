package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("postgres_database.present", Database{})
	state.Register("postgres_database.absent", NoDatabase{})
	state.Register("postgres_schema.present", Schema{})
	state.Register("postgres_schema.absent", NoSchema{})
}

// Database keeps a database. It fails if one exists with another encoding or locale.
type Database struct {
	Name string `arg:"name,required"` // The database.
	placement
	origin
	OwnerRecurse bool `arg:"owner_recurse"` // When the owner changes, also hand over its schemas, tables, sequences and functions.
	Server
}

// Validate implements [state.Validator].
func (s Database) Validate() error { return checkName(s.Name) }

// Plan implements [state.State].
func (s Database) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client := s.client(env)
	have, err := client.Database(ctx, s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	if have == nil {
		return oneStep("create the database "+s.Name, s.Name, "Present", func(ctx context.Context) error {
			return client.CreateDatabase(ctx, s.Name, s.placement, s.origin)
		}), nil
	}
	same, err := client.SameEncoding(ctx, have.Encoding, cmp.Or(s.Encoding, have.Encoding))
	if err != nil {
		return nil, err
	}
	if !same || differing(s.Collate, have.Collate) != "" || differing(s.Ctype, have.Ctype) != "" {
		return nil, fmt.Errorf("the database %s has the encoding %s, lc_collate %s and lc_ctype %s, which cannot be changed",
			s.Name, have.Encoding, have.Collate, have.Ctype)
	}
	p := new(state.Plan)
	// No transaction can hold both, so each is a step.
	for _, to := range []placement{{Tablespace: differing(s.Tablespace, have.Tablespace)}, {Owner: differing(s.Owner, have.Owner)}} {
		if to == (placement{}) {
			continue
		}
		step := p.Add("change the database "+s.Name, func(ctx context.Context) error {
			return client.AlterDatabase(ctx, s.Name, to, s.OwnerRecurse)
		}).Reports(s.Name, "Parameters changed")
		predictChange(step, "owner", have.Owner, to.Owner)
		predictChange(step, "tablespace", have.Tablespace, to.Tablespace)
	}
	return p, nil
}

// differing returns what is wanted, or "" if that is had already.
func differing(want, have string) string {
	if want == have {
		return ""
	}
	return want
}

func predictChange(step *state.Step, key, before, after string) {
	if after != "" {
		step.Predicts(key, data.NewMap("old", before, "new", after))
	}
}

// NoDatabase ends the sessions in a database and removes it.
type NoDatabase struct {
	Name string `arg:"name,required"` // The database.
	Server
}

// Validate implements [state.Validator].
func (s NoDatabase) Validate() error { return checkName(s.Name) }

// Plan implements [state.State].
func (s NoDatabase) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client := s.client(env)
	have, err := client.Database(ctx, s.Name)
	return planDrop(env, have, err, "database", s.Name, client.DropDatabase)
}

// NoSchema removes an empty schema from the database dbname.
type NoSchema struct {
	Name string `arg:"name,required"` // The schema.
	Server
}

// Validate implements [state.Validator].
func (s NoSchema) Validate() error {
	if s.Database == "" {
		return errors.New(`the argument "dbname" is required`)
	}
	return checkName(s.Name)
}

// Plan implements [state.State].
func (s NoSchema) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client := s.client(env)
	have, err := client.Schema(ctx, s.Name)
	if goneWithDatabase(ctx, client, err) {
		err = nil
	}
	return planDrop(env, have, err, "schema", s.Name, client.DropSchema)
}

// Schema keeps a schema in the database dbname.
type Schema struct {
	NoSchema
	Owner string `arg:"owner"` // The role that owns it. What is in the schema keeps its own owner.
}

// Plan implements [state.State].
func (s Schema) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client := s.client(env)
	switch have, err := client.Schema(ctx, s.Name); {
	case err != nil:
		return state.Postpone(env, err)
	case have == nil:
		return oneStep("create the schema "+s.Name, s.Name, "Present", func(ctx context.Context) error {
			return client.CreateSchema(ctx, s.Name, s.Owner)
		}), nil
	case differing(s.Owner, have.Owner) != "":
		p := new(state.Plan)
		p.Add("give the schema "+s.Name+" to "+s.Owner, func(ctx context.Context) error {
			return client.exec(ctx, "ALTER SCHEMA "+identifier(s.Name)+" OWNER TO "+identifier(s.Owner))
		}).Reports("owner", data.NewMap("old", have.Owner, "new", s.Owner))
		return p, nil
	}
	return new(state.Plan), nil
}
