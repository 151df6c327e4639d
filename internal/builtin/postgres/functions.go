package postgres

import (
	"context"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("postgres.version", module.ReadsHost, connection{}, version)
	module.Register("postgres.psql_query", module.ChangesHost, queryArgs{}, psqlQuery)
	module.Register("postgres.user_list", module.ReadsHost, userListArgs{}, userList)
	module.Register("postgres.role_get", module.ReadsHost, roleGetArgs{}, roleGet)
	module.Register("postgres.user_exists", module.ReadsHost, nameArgs{}, userExists)
	module.Register("postgres.user_create", module.ChangesHost, roleArgs{}, userCreate)
	module.Register("postgres.group_create", module.ChangesHost, roleArgs{}, groupCreate)
	module.Register("postgres.user_update", module.ChangesHost, roleArgs{}, roleUpdate)
	module.Register("postgres.group_update", module.ChangesHost, roleArgs{}, roleUpdate)
	module.Register("postgres.user_remove", module.ChangesHost, nameArgs{}, roleRemove)
	module.Register("postgres.group_remove", module.ChangesHost, nameArgs{}, roleRemove)
	module.Register("postgres.db_list", module.ReadsHost, connection{}, dbList)
	module.Register("postgres.db_exists", module.ReadsHost, nameArgs{}, dbExists)
	module.Register("postgres.db_create", module.ChangesHost, dbCreateArgs{}, dbCreate)
	module.Register("postgres.db_alter", module.ChangesHost, dbAlterArgs{}, dbAlter)
	module.Register("postgres.db_remove", module.ChangesHost, nameArgs{}, dbRemove)
	module.Register("postgres.is_installed_extension", module.ReadsHost, nameArgs{}, isInstalledExtension)
	module.Register("postgres.has_privileges", module.ReadsHost, accessArgs{access: defaultAccess}, hasPrivileges)
	module.Register("postgres.privileges_grant", module.ChangesHost, accessArgs{access: defaultAccess}, privilegesGrant)
	module.Register("postgres.privileges_revoke", module.ChangesHost, revokeArgs{access: defaultAccess}, privilegesRevoke)
}

// version returns the server's version.
func version(ctx context.Context, env *module.Env, c connection) (string, error) {
	out, err := c.Client(env).run(ctx, "SHOW server_version;")
	return strings.TrimSpace(out), err
}

type queryArgs struct {
	Query string `arg:"query,required"` // One SQL statement that returns rows.
	connection
	Write bool `arg:"write,keyword"` // Run it in a transaction that may write, whatever the server's default.
}

// psqlQuery returns the rows of a query, each as a map of texts.
func psqlQuery(ctx context.Context, env *module.Env, a queryArgs) (*data.List, error) {
	// A null or an empty text alone in its row would be an empty line, which the reader skips.
	null := rand.Text()
	script := "COPY (" + strings.TrimRight(a.Query, "; \t\r\n") + "\n) TO STDOUT WITH (FORMAT csv, HEADER, FORCE_QUOTE *, NULL " + literal(null) + ");"
	if a.Write {
		script = "BEGIN READ WRITE;\n" + script + "\nCOMMIT;"
	}
	out, err := a.Client(env).run(ctx, script)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	answer := new(data.List)
	for i := 1; i < len(records); i++ {
		row := new(data.Map)
		for column, name := range records[0] {
			row.Set(name, strings.TrimPrefix(records[i][column], null))
		}
		answer.Append(row)
	}
	return answer, err
}

type userListArgs struct {
	connection
	WithPassword bool `arg:"return_password,keyword"` // Include the hash of the password.
}

func (a userListArgs) describe(role Role) *data.Map {
	described := data.From(role).(*data.Map)
	if a.WithPassword {
		described.Set("password", role.Password)
	}
	return described
}

// userList returns every role, by name.
func userList(ctx context.Context, env *module.Env, a userListArgs) (*data.Map, error) {
	roles, err := a.Client(env).roles(ctx, "", a.WithPassword)
	all := new(data.Map)
	for _, role := range roles {
		all.Set(role.Name, a.describe(role))
	}
	return all, err
}

type roleGetArgs struct {
	Name string `arg:"name,required"` // The role.
	userListArgs
}

// roleGet returns a role's attributes, or null.
func roleGet(ctx context.Context, env *module.Env, a roleGetArgs) (data.Value, error) {
	role, err := a.Client(env).Role(ctx, a.Name, a.WithPassword)
	if role == nil {
		return nil, err
	}
	return a.describe(*role), err
}

type nameArgs struct {
	Name string `arg:"name|username|groupname,required"` // Its name.
	connection
}

// userExists reports whether there is such a role.
func userExists(ctx context.Context, env *module.Env, a nameArgs) (bool, error) {
	role, err := a.Client(env).Role(ctx, a.Name, false)
	return role != nil, err
}

type roleArgs struct {
	nameArgs
	roleChange
}

// ifRole makes a change, and reports true, only if the role's existence is as expected.
func ifRole(ctx context.Context, env *module.Env, a nameArgs, expected bool, change func(Client) error) (bool, error) {
	if exists, err := userExists(ctx, env, a); err != nil || exists != expected {
		return false, err
	}
	return true, change(a.Client(env))
}

// userCreate creates a role that may log in; false if it exists.
func userCreate(ctx context.Context, env *module.Env, a roleArgs) (bool, error) {
	return ifRole(ctx, env, a.nameArgs, false, func(c Client) error { return c.CreateRole(ctx, a.Name, true, a.roleChange) })
}

// groupCreate creates a role that may not log in; false if it exists.
func groupCreate(ctx context.Context, env *module.Env, a roleArgs) (bool, error) {
	return ifRole(ctx, env, a.nameArgs, false, func(c Client) error { return c.CreateRole(ctx, a.Name, false, a.roleChange) })
}

// roleUpdate changes a role; false if there is none.
func roleUpdate(ctx context.Context, env *module.Env, a roleArgs) (bool, error) {
	return ifRole(ctx, env, a.nameArgs, true, func(c Client) error { return c.AlterRole(ctx, a.Name, a.roleChange) })
}

// roleRemove removes a role; false if there is none.
func roleRemove(ctx context.Context, env *module.Env, a nameArgs) (bool, error) {
	return ifRole(ctx, env, a, true, func(c Client) error { return c.DropRole(ctx, a.Name) })
}

// dbList returns every database, by name.
func dbList(ctx context.Context, env *module.Env, c connection) (*data.Map, error) {
	databases, err := c.Client(env).databases(ctx, "")
	all := new(data.Map)
	for _, database := range databases {
		all.Set(database.Name, database)
	}
	return all, err
}

// dbExists reports whether there is such a database.
func dbExists(ctx context.Context, env *module.Env, a nameArgs) (bool, error) {
	database, err := a.Client(env).Database(ctx, a.Name)
	return database != nil, err
}

type dbCreateArgs struct {
	nameArgs
	placement
	origin
}

// dbCreate creates a database.
func dbCreate(ctx context.Context, env *module.Env, a dbCreateArgs) (bool, error) {
	return true, a.Client(env).CreateDatabase(ctx, a.Name, a.placement, a.origin)
}

type dbAlterArgs struct {
	nameArgs
	placement
	Recurse bool `arg:"owner_recurse,keyword"` // Also hand over its schemas, tables, sequences and functions.
}

// dbAlter changes the owner or tablespace of a database.
func dbAlter(ctx context.Context, env *module.Env, a dbAlterArgs) (bool, error) {
	return true, a.Client(env).AlterDatabase(ctx, a.Name, a.placement, a.Recurse)
}

// dbRemove ends the sessions in a database and removes it.
func dbRemove(ctx context.Context, env *module.Env, a nameArgs) (bool, error) {
	return true, a.Client(env).DropDatabase(ctx, a.Name)
}

// isInstalledExtension reports whether an extension is installed in the database.
func isInstalledExtension(ctx context.Context, env *module.Env, a nameArgs) (bool, error) {
	extension, err := a.Client(env).Extension(ctx, a.Name)
	return extension != nil, err
}

// keywordConnection is a connection for the functions in which Salt has it in another order.
type keywordConnection struct {
	User     string `arg:"user,keyword"`           // The role to connect as.
	Host     string `arg:"host,keyword"`           // The server, or the folder of its socket.
	Port     string `arg:"port,keyword"`           // The port.
	Database string `arg:"maintenance_db,keyword"` // The database that holds the object.
	Password string `arg:"password,keyword"`       // The password to connect with.
	RunAs    string `arg:"runas,keyword"`          // The system user that runs psql.
}

func (k keywordConnection) client(env *module.Env) Client { return connection(k).Client(env) }

type revokeArgs struct {
	access
	keywordConnection
}

type accessArgs struct {
	access
	Grantable bool `arg:"grant_option"` // With the right to pass them on.
	keywordConnection
}

// hasPrivileges reports whether a role holds all these privileges.
func hasPrivileges(ctx context.Context, env *module.Env, a accessArgs) (bool, error) {
	gaps, err := a.client(env).Lacking(ctx, a.access, a.Grantable)
	if errors.Is(err, errNoObject) {
		return false, nil
	}
	return len(gaps) == 0, err
}

// privilegesGrant grants privileges; false if the role holds them already.
func privilegesGrant(ctx context.Context, env *module.Env, a accessArgs) (bool, error) {
	return a.client(env).Grant(ctx, a.access, a.Grantable)
}

// privilegesRevoke revokes privileges; false if the role holds none of them.
func privilegesRevoke(ctx context.Context, env *module.Env, a revokeArgs) (bool, error) {
	return a.client(env).Revoke(ctx, a.access)
}
