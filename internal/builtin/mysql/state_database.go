package mysql

import (
	"cmp"
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("mysql_database.present", Database{})
	state.Register("mysql_database.absent", NoDatabase{})
}

// Database keeps a database, with its default character set and collation.
type Database struct {
	Name string `arg:"name,required"` // The database.
	Charset
	connection
}

// Plan implements [state.State].
func (s Database) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client, err := s.Connect(ctx, env)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	switch have, err := client.Database(ctx, s.Name); {
	case err != nil:
		return nil, err
	case have == nil:
		p.Add("create the database "+s.Name, func(ctx context.Context) error {
			return client.CreateDatabase(ctx, s.Name, s.Charset)
		}).Reports(s.Name, "Present")
	case !have.Satisfies(s.Charset):
		if env.Test {
			p.Changes.Update(differences(*have, s.Charset))
		}
		p.Add("change the database "+s.Name, func(ctx context.Context) error {
			if err := client.AlterDatabase(ctx, s.Name, s.Charset); err != nil {
				return err
			}
			// Each of the two settings may bring the other with it.
			now, err := client.Database(ctx, s.Name)
			p.Changes.Update(differences(*have, *cmp.Or(now, &s.Charset)))
			return err
		})
	}
	return p, nil
}

func differences(before, now Charset) *data.Map {
	changes := new(data.Map)
	if !before.Satisfies(Charset{Collate: now.Collate}) {
		changes.Set("collate", data.NewMap("before", before.Collate, "now", now.Collate))
	}
	if !before.Satisfies(Charset{CharacterSet: now.CharacterSet}) {
		changes.Set("character_set", data.NewMap("before", before.CharacterSet, "now", now.CharacterSet))
	}
	return changes
}

// NoDatabase removes a database.
type NoDatabase struct {
	Name string `arg:"name,required"` // The database.
	connection
}

// Validate implements [state.Validator].
func (s NoDatabase) Validate() error { return checkDroppable(s.Name) }

// Plan implements [state.State].
func (s NoDatabase) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	client, err := s.Connect(ctx, env)
	if err != nil {
		return state.Postpone(env, err)
	}
	have, err := client.Database(ctx, s.Name)
	if err != nil {
		return nil, err
	}
	if have == nil {
		return state.Unchanged("There is no database %s", s.Name), client.ConfirmAbsent(ctx, s.Name)
	}
	p := new(state.Plan)
	step := p.Add("remove the database "+s.Name, func(ctx context.Context) error { return client.DropDatabase(ctx, s.Name) }).Reports(s.Name, "Absent")
	if client.options["database"] == s.Name {
		step.Always() // the login names it, and so cannot look again
	}
	return p, nil
}
