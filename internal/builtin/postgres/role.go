package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// Role is a user or group as the server has it.
type Role struct {
	Name        string
	Superuser   bool     `data:"superuser"`
	Inherit     bool     `data:"inherits privileges"`
	CreateRoles bool     `data:"can create roles"`
	CreateDB    bool     `data:"can create databases"`
	Login       bool     `data:"can login"`
	Replication bool     `data:"replication"`
	Connections int      `data:"connections"`
	Expiry      any      `data:"expiry time"`
	Settings    string   `data:"defaults variables"`
	Groups      []string `data:"groups"`
	Password    string
}

// Attributes is what users and groups have in common. What is not given is left alone.
type Attributes struct {
	CreateDB    arg.Opt[bool] `arg:"createdb,keyword"`    // May create databases.
	CreateRoles arg.Opt[bool] `arg:"createroles,keyword"` // May create roles.
	Superuser   arg.Opt[bool] `arg:"superuser,keyword"`   // Is a superuser.
	Replication arg.Opt[bool] `arg:"replication,keyword"` // May start replication.
	Inherit     arg.Opt[bool] `arg:"inherit,keyword"`     // Has the privileges of its groups.
	Login       arg.Opt[bool] `arg:"login,keyword"`       // May log in; a new user may, and a new group may not.
	Groups      arg.Words     `arg:"groups,keyword"`      // Roles to be a member of; others are kept.
	Encrypted   hashing       `arg:"encrypted,keyword"`   // How to hash the password: md5 or scram-sha-256; by default as the server's password_encryption says.
}

// roleChange is what to set on a role.
type roleChange struct {
	Attributes
	Password    arg.Opt[string] `arg:"rolepassword,keyword"` // The role's password, or its hash; empty for none.
	ValidUntil  string          `arg:"valid_until,keyword"`  // When the password expires.
	Connections arg.Opt[int]    `arg:"connlimit,keyword"`    // How many connections it may have at once.
}

type roleFlag struct {
	argument, keyword string
	want              *arg.Opt[bool]
	have              bool
}

func (a *Attributes) flags(have Role) []roleFlag {
	return []roleFlag{
		{"createdb", "CREATEDB", &a.CreateDB, have.CreateDB},
		{"inherit", "INHERIT", &a.Inherit, have.Inherit},
		{"login", "LOGIN", &a.Login, have.Login},
		{"createroles", "CREATEROLE", &a.CreateRoles, have.CreateRoles},
		{"replication", "REPLICATION", &a.Replication, have.Replication},
		{"superuser", "SUPERUSER", &a.Superuser, have.Superuser},
	}
}

// Beyond returns the attributes that a role still lacks, and the same by the names of their arguments.
// To restate the others may need privileges that the change itself does not.
func (a Attributes) Beyond(have Role) (Attributes, *data.Map) {
	differences := new(data.Map)
	for _, flag := range a.flags(have) {
		if flag.want.Set = flag.want.Or(flag.have) != flag.have; flag.want.Set {
			differences.Set(flag.argument, flag.want.Value)
		}
	}
	a.Groups = slices.DeleteFunc(slices.Clone(a.Groups), func(group string) bool { return slices.Contains(have.Groups, group) })
	if len(a.Groups) > 0 {
		differences.Set("groups", []string(a.Groups))
	}
	return a, differences
}

func (c Client) roles(ctx context.Context, name string, withPassword bool) ([]Role, error) {
	password := "''"
	if withPassword { // only a superuser may read it
		password = "(SELECT rolpassword FROM pg_authid WHERE oid = r.oid)"
	}
	return rows[Role](ctx, c, `SELECT rolname AS name, rolsuper AS superuser, rolinherit AS inherit, rolcreaterole AS createroles,
		rolcreatedb AS createdb, rolcanlogin AS login, rolreplication AS replication, rolconnlimit AS connections,
		to_char(rolvaliduntil, 'YYYY-MM-DD HH24:MI:SS') AS expiry, rolconfig::text AS settings, `+password+` AS password,
		ARRAY(SELECT DISTINCT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid) AS groups
		FROM pg_roles r`+named("rolname", name)+" ORDER BY 1")
}

// Role returns a role, or nil if there is none.
func (c Client) Role(ctx context.Context, name string, withPassword bool) (*Role, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return first(c.roles(ctx, name, withPassword))
}

// ExpiresAt reports whether a role's password expires at a time, which the server reads.
func (c Client) ExpiresAt(ctx context.Context, name, when string) (bool, error) {
	found, err := rows[struct{}](ctx, c, "SELECT 1 FROM pg_roles"+named("rolname", name)+
		" AND coalesce(rolvaliduntil, 'infinity')::timestamptz(0) = "+literal(when)+"::timestamptz(0)")
	return len(found) > 0, err
}

// CreateRole creates a user or, if it is not to log in by default, a group.
func (c Client) CreateRole(ctx context.Context, name string, login bool, change roleChange) error {
	change.Login = arg.Some(change.Login.Or(login))
	return c.setRole(ctx, "CREATE", name, change)
}

// AlterRole changes a role.
func (c Client) AlterRole(ctx context.Context, name string, change roleChange) error {
	return c.setRole(ctx, "ALTER", name, change)
}

func (c Client) setRole(ctx context.Context, verb, name string, change roleChange) error {
	options := clause("VALID UNTIL", literal, change.ValidUntil)
	for _, flag := range change.flags(Role{}) {
		if flag.want.Set && flag.want.Value {
			options += " " + flag.keyword
		} else if flag.want.Set {
			options += " NO" + flag.keyword
		}
	}
	if change.Connections.Set {
		options += fmt.Sprint(" CONNECTION LIMIT ", change.Connections.Value)
	}
	method, err := c.hashingFor(ctx, change.Encrypted, change.Password.Value)
	if err = cmp.Or(err, method.Check(change.Password.Value)); err != nil {
		return err
	}
	switch hash, err := method.hash(name, change.Password.Value); {
	case err != nil:
		return err
	case hash != "":
		options += " PASSWORD " + literal(hash)
	case change.Password.Set:
		options += " PASSWORD NULL"
	}
	var statements []string
	if options != "" {
		statements = append(statements, verb+" ROLE "+identifier(name)+options)
	}
	for _, group := range change.Groups {
		statements = append(statements, "GRANT "+identifier(group)+" TO "+identifier(name))
	}
	return c.transact(ctx, statements...)
}

// DropRole removes a role.
func (c Client) DropRole(ctx context.Context, name string) error {
	return c.exec(ctx, "DROP ROLE "+identifier(name))
}
