package mysql

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	local := accountArgs{Host: "localhost"}
	module.Register("mysql.version", module.ReadsHost, connection{}, version)
	module.Register("mysql.query", module.ChangesHost, queryArgs{}, query)
	module.Register("mysql.db_list", module.ReadsHost, connection{}, dbList)
	module.Register("mysql.db_exists", module.ReadsHost, dbArgs{}, dbExists)
	module.Register("mysql.db_get", module.ReadsHost, dbArgs{}, dbGet)
	module.Register("mysql.db_create", module.ChangesHost, charsetArgs{}, dbCreate)
	module.Register("mysql.alter_db", module.ChangesHost, charsetArgs{}, alterDB)
	module.Register("mysql.db_remove", module.ChangesHost, dbArgs{}, dbRemove)
	module.Register("mysql.user_list", module.ReadsHost, connection{}, userList)
	module.Register("mysql.user_exists", module.ReadsHost, credentialArgs{accountArgs: local}, userExists)
	module.Register("mysql.user_create", module.ChangesHost, credentialArgs{accountArgs: local}, userCreate)
	module.Register("mysql.user_chpass", module.ChangesHost, credentialArgs{accountArgs: local}, userChpass)
	module.Register("mysql.user_remove", module.ChangesHost, local, userRemove)
	module.Register("mysql.user_grants", module.ReadsHost, local, userGrants)
	module.Register("mysql.grant_exists", module.ReadsHost, grantArgs{Grant: defaultGrant}, grantExists)
	module.Register("mysql.grant_add", module.ChangesHost, grantingArgs{granting: granting{Grant: defaultGrant}}, grantAdd)
	module.Register("mysql.grant_revoke", module.ChangesHost, grantArgs{Grant: defaultGrant}, grantRevoke)
}

// with connects, and then does the work.
func with[R any](ctx context.Context, env *module.Env, to connection, work func(Client) (R, error)) (result R, err error) {
	client, err := to.Connect(ctx, env)
	if err != nil {
		return result, err
	}
	return work(client)
}

// version returns the server's version.
func version(ctx context.Context, env *module.Env, to connection) (string, error) {
	client, err := to.Connect(ctx, env)
	return client.version, err
}

type queryArgs struct {
	Database string `arg:"database,required"` // The database.
	Query    string `arg:"query,required"`    // One SQL statement.
	connection
}

// query runs a statement, and returns its columns and results as text, or how many rows it affected.
//
//manual:idle connection_db
func query(ctx context.Context, env *module.Env, a queryArgs) (*data.Map, error) {
	a.LoginDB = a.Database
	return with(ctx, env, a.connection, func(c Client) (*data.Map, error) {
		const affected = "rows affected"
		found, err := c.run(ctx, strings.TrimRight(a.Query, "; \t\r\n")+"\n;\nSELECT ROW_COUNT() AS `"+affected+"`;\n")
		if err != nil {
			return nil, err
		}
		if count, _ := strconv.Atoi(found.cell(affected)); count >= 0 && len(found.rows) < 2 {
			return data.NewMap(affected, count), nil
		}
		if len(found.rows) < 2 { // the client prints no heading for an empty result
			found = table{rows: make([][]string, 2)}
		}
		rows := found.rows[:len(found.rows)-2]
		return data.NewMap("columns", found.columns, "results", rows, "rows returned", len(rows)), nil
	})
}

// dbList returns the names of the databases.
func dbList(ctx context.Context, env *module.Env, to connection) ([]string, error) {
	return with(ctx, env, to, func(c Client) ([]string, error) {
		found, err := c.query(ctx, "SHOW DATABASES")
		return found.column(0), err
	})
}

type dbArgs struct {
	Name string `arg:"name,required"` // The database.
	connection
}

// dbGet returns the character set and collation of a database, or an empty map.
func dbGet(ctx context.Context, env *module.Env, a dbArgs) (data.Value, error) {
	return with(ctx, env, a.connection, func(c Client) (data.Value, error) {
		charset, err := c.Database(ctx, a.Name)
		if charset == nil {
			return new(data.Map), err
		}
		return data.From(*charset), err
	})
}

// dbExists reports whether there is such a database.
func dbExists(ctx context.Context, env *module.Env, a dbArgs) (bool, error) {
	charset, err := dbGet(ctx, env, a)
	return data.Truth(charset), err
}

// ifDatabase makes a change, and reports true, only if the database's existence is as expected.
func ifDatabase(ctx context.Context, env *module.Env, a dbArgs, expected bool, change func(Client) error) (bool, error) {
	return with(ctx, env, a.connection, func(c Client) (bool, error) {
		if charset, err := c.Database(ctx, a.Name); err != nil || (charset != nil) != expected {
			return false, err
		}
		return true, change(c)
	})
}

type charsetArgs struct {
	dbArgs
	Charset
}

// dbCreate creates a database; false if it exists.
func dbCreate(ctx context.Context, env *module.Env, a charsetArgs) (bool, error) {
	return ifDatabase(ctx, env, a.dbArgs, false, func(c Client) error { return c.CreateDatabase(ctx, a.Name, a.Charset) })
}

// alterDB changes the character set or collation of a database; false if there is none.
func alterDB(ctx context.Context, env *module.Env, a charsetArgs) (bool, error) {
	return ifDatabase(ctx, env, a.dbArgs, true, func(c Client) error { return c.AlterDatabase(ctx, a.Name, a.Charset) })
}

// dbRemove removes a database; false if there is none.
func dbRemove(ctx context.Context, env *module.Env, a dbArgs) (bool, error) {
	return ifDatabase(ctx, env, a, true, func(c Client) error { return c.DropDatabase(ctx, a.Name) })
}

// userList returns the User and Host of every account.
func userList(ctx context.Context, env *module.Env, to connection) (*data.List, error) {
	return with(ctx, env, to, func(c Client) (*data.List, error) {
		found, err := c.query(ctx, "SELECT User, Host FROM mysql.user")
		accounts := new(data.List)
		for _, row := range found.rows {
			accounts.Append(data.NewMap("User", row[0], "Host", row[len(row)-1]))
		}
		return accounts, err
	})
}

type accountArgs struct {
	User string `arg:"user,required"` // The user.
	Host string `arg:"host"`          // The host that the user connects from.
	connection
}

func (a accountArgs) account() Account { return Account{a.User, a.Host} }

type credentialArgs struct {
	accountArgs
	credentials
}

// userExists reports whether there is such an account, with these credentials if any are given.
func userExists(ctx context.Context, env *module.Env, a credentialArgs) (bool, error) {
	c, err := a.ConnectFor(ctx, env, a.User, a.Password)
	if err != nil {
		return false, err
	}
	login, err := c.Login(ctx, a.account())
	if login == nil || a.secret() == "" && !a.Passwordless {
		return login != nil, err
	}
	return c.Accepts(ctx, a.account(), login, a.credentials)
}

// ifAccount makes a change, and reports true, only if the account's existence is as expected.
func ifAccount(ctx context.Context, env *module.Env, a accountArgs, expected bool, change func(Client) error) (bool, error) {
	return with(ctx, env, a.connection, func(c Client) (bool, error) {
		if login, err := c.Login(ctx, a.account()); err != nil || (login != nil) != expected {
			return false, err
		}
		return true, change(c)
	})
}

// userCreate creates an account; false if it exists.
//
//manual:idle password_column
func userCreate(ctx context.Context, env *module.Env, a credentialArgs) (bool, error) {
	return ifAccount(ctx, env, a.accountArgs, false, func(c Client) error { return c.SetAccount(ctx, a.account(), false, a.credentials) })
}

// userChpass changes the password of an account; false if there is none.
//
//manual:idle password_column
func userChpass(ctx context.Context, env *module.Env, a credentialArgs) (bool, error) {
	return ifAccount(ctx, env, a.accountArgs, true, func(c Client) error { return c.SetAccount(ctx, a.account(), true, a.credentials) })
}

// userRemove removes an account; false if there is none.
func userRemove(ctx context.Context, env *module.Env, a accountArgs) (bool, error) {
	return ifAccount(ctx, env, a, true, func(c Client) error { return c.DropAccount(ctx, a.account()) })
}

// userGrants returns an account's grants as statements, without its password; false if there is no such account.
func userGrants(ctx context.Context, env *module.Env, a accountArgs) (data.Value, error) {
	return with(ctx, env, a.connection, func(c Client) (data.Value, error) {
		lines, err := c.showGrants(ctx, a.account())
		if errors.Is(err, errNoAccount) {
			return false, nil
		}
		for i, line := range lines {
			if public, _, found := strings.Cut(line, " IDENTIFIED "); found {
				if lines[i] = public; passesOn(line) {
					lines[i] += withGrantOption
				}
			}
		}
		return data.From(lines), err
	})
}

type grantArgs struct {
	Grant
	connection
}

// grantExists reports whether an account holds all of a grant.
func grantExists(ctx context.Context, env *module.Env, a grantArgs) (bool, error) {
	return with(ctx, env, a.connection, func(c Client) (bool, error) {
		statements, err := c.toGrant(ctx, a.Grant, false)
		if errors.Is(err, errNoAccount) {
			return false, nil
		}
		return len(statements) == 0, err
	})
}

type grantingArgs struct {
	granting
	connection
}

// grantAdd grants privileges.
func grantAdd(ctx context.Context, env *module.Env, a grantingArgs) (bool, error) {
	return with(ctx, env, a.connection, func(c Client) (bool, error) {
		return true, c.Settle(ctx, func(ctx context.Context) ([]string, error) { return a.Pending(ctx, c) })
	})
}

// grantRevoke revokes privileges.
func grantRevoke(ctx context.Context, env *module.Env, a grantArgs) (bool, error) {
	return with(ctx, env, a.connection, func(c Client) (bool, error) {
		return true, c.Settle(ctx, func(ctx context.Context) ([]string, error) { return c.ToRevoke(ctx, a.Grant) })
	})
}
