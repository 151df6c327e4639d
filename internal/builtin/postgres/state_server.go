package postgres

import (
	"context"
	"errors"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Server is the arguments that say how to reach the server.
type Server struct {
	RunAs      string `arg:"user"`                  // The system user that runs psql; postgres for a local socket.
	Database   string `arg:"maintenance_db|dbname"` // The database to connect to; the setting postgres.maintenance_db, or postgres.
	DBUser     string `arg:"db_user"`               // The role to connect as; the setting postgres.user unless given.
	DBPassword string `arg:"db_password"`           // The password to connect with; the setting postgres.pass unless given.
	DBHost     string `arg:"db_host"`               // The server, or the folder of its socket; the setting postgres.host unless given.
	DBPort     string `arg:"db_port"`               // The port; the setting postgres.port unless given.
}

func (s Server) client(env *module.Env) Client {
	return connection{
		User: s.DBUser, Host: s.DBHost, Port: s.DBPort, Database: s.Database, Password: s.DBPassword, RunAs: s.RunAs,
	}.Client(env)
}

// goneWithDatabase reports whether a look inside a database failed only because there is no such database.
func goneWithDatabase(ctx context.Context, client Client, err error) bool {
	return errors.Is(err, errUnreachable) && client.LacksDatabase(ctx)
}

// oneStep is a plan that reports a word, such as Present, under the state's name.
func oneStep(summary, name, word string, run func(context.Context) error) *state.Plan {
	p := new(state.Plan)
	p.Add(summary, run).Reports(name, word)
	return p
}

// planDrop removes what a look-up has found.
func planDrop[T any](env *module.Env, found *T, err error, kind, name string, drop func(context.Context, string) error) (*state.Plan, error) {
	switch {
	case err != nil:
		return state.Postpone(env, err)
	case found == nil:
		return state.Unchanged("There is no %s %s", kind, name), nil
	}
	return oneStep("remove the "+kind+" "+name, name, "Absent", func(ctx context.Context) error { return drop(ctx, name) }), nil
}
