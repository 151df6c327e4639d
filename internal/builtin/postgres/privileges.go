package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state"
)

// errNoObject is matched by the error for privileges on something that does not exist.
var errNoObject = state.Lacks("does not exist")

// access is some privileges of a role on an object.
type access struct {
	Role       string    `arg:"name,required"`        // The role that holds the privileges, or public.
	Object     string    `arg:"object_name,required"` // The object; ALL for every table or sequence of a schema.
	Type       string    `arg:"object_type,required"` // One of table, sequence, schema, tablespace, language, database, function and group.
	Privileges arg.Words `arg:"privileges"`           // The privileges, such as SELECT, or ALL; none for a group.
	Schema     string    `arg:"prepend,keyword"`      // The schema of a table, sequence or function.
}

// defaultAccess holds the defaults of the arguments.
var defaultAccess = access{Schema: "public"}

// objectType says where the catalog keeps a type of object.
type objectType struct {
	privileges string
	code       string // for acldefault
	catalog    string
	prefix     string // of the catalog's columns
}

var objectTypes = map[string]objectType{
	"table":      {"SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER MAINTAIN", "r", "pg_class", "rel"},
	"sequence":   {"SELECT UPDATE USAGE", "s", "pg_class", "rel"},
	"function":   {"EXECUTE", "f", "pg_proc", "pro"},
	"schema":     {"USAGE CREATE", "n", "pg_namespace", "nsp"},
	"database":   {"CREATE CONNECT TEMPORARY", "d", "pg_database", "dat"},
	"tablespace": {"CREATE", "t", "pg_tablespace", "spc"},
	"language":   {"USAGE", "l", "pg_language", "lan"},
}

func (a access) kind() string { return strings.ToLower(a.Type) }

// grantee returns the role. SQL's word for everyone is commonly written as PUBLIC.
func (a access) grantee() string {
	if strings.EqualFold(a.Role, everyone) {
		return everyone
	}
	return a.Role
}

// InsideDatabase reports whether the object belongs to one database, and not to the whole server.
func (a access) InsideDatabase() bool {
	return !slices.Contains([]string{"database", "tablespace", "group"}, a.kind())
}

func (a access) privileges() (names []string) {
	for _, name := range a.Privileges {
		if name = strings.ToUpper(strings.TrimSpace(name)); name == "TEMP" {
			name = "TEMPORARY"
		}
		names = append(names, strings.TrimSuffix(name, " PRIVILEGES"))
	}
	return names
}

// Validate refuses privileges that the type of object does not have.
func (a access) Validate() error {
	t, known := objectTypes[a.kind()]
	switch group := a.kind() == "group"; {
	case !known && !group:
		return fmt.Errorf("the object_type %q is not table, sequence, schema, tablespace, language, database, function or group", a.Type)
	case group && len(a.Privileges) > 0:
		return errors.New(`the object_type group takes no "privileges"`)
	case !group && len(a.Privileges) == 0:
		return errors.New(`the argument "privileges" is required`)
	case a.Object == "" || a.Schema == "":
		return errors.New(`the arguments "object_name" and "prepend" cannot be empty`)
	}
	for _, name := range a.privileges() {
		if name != "ALL" && !slices.Contains(strings.Fields(t.privileges), name) {
			return fmt.Errorf("a %s has no privilege %q, only ALL %s", a.kind(), name, t.privileges)
		}
	}
	return checkName(a.Role)
}

// holding is what one role has on one object.
type holding struct {
	Object                    string // quoted for SQL
	Possible, Held, Grantable []string
}

const membership, everyone = "MEMBER", "public"

func (a access) everyObject() bool {
	return objectTypes[a.kind()].catalog == "pg_class" && strings.EqualFold(a.Object, "ALL")
}

func (a access) holdingsQuery() string {
	role := "(SELECT oid FROM pg_roles" + named("rolname", a.Role) + ")"
	if a.kind() == "group" {
		held := "ARRAY(SELECT '" + membership + "' FROM pg_auth_members WHERE roleid = g.oid AND member = " + role
		return "SELECT quote_ident(rolname) AS object, ARRAY['" + membership + "'] AS possible, " + held + ") AS held, " +
			held + " AND admin_option) AS grantable FROM pg_roles g" + named("rolname", a.Object)
	}
	if a.grantee() == everyone {
		role = "0"
	}
	t := objectTypes[a.kind()]
	object, owner, where := "quote_ident("+t.prefix+"name)", t.prefix+"owner", named(t.prefix+"name", a.Object)
	switch a.kind() {
	case "database":
		owner = "datdba"
	case "function":
		where = " WHERE oid = to_regprocedure(" + literal(a.Object) + ")"
		if !strings.Contains(a.Object, "(") {
			// to_regproc alone would say of an overloaded name that there is no such function.
			where = ", parse_ident(" + literal(a.Object) + ") parts WHERE proname = parts[cardinality(parts)] AND CASE cardinality(parts)" +
				" WHEN 1 THEN pg_function_is_visible(oid) ELSE pronamespace = (SELECT oid FROM pg_namespace WHERE nspname = parts[1]) END"
		}
		// The name must also hold where the schema is not searched.
		object = "(pg_identify_object(tableoid, oid, 0)).identity"
	case "table", "sequence":
		if a.everyObject() {
			where = named("relname", "")
		}
		kinds := map[string]string{"table": "'r', 'p', 'v', 'm', 'f'", "sequence": "'S'"}[a.kind()]
		object = "oid::regclass::text"
		where += " AND relkind IN (" + kinds + ") AND relnamespace = (SELECT oid FROM pg_namespace" + named("nspname", a.Schema) + ")"
	}
	initial := "acldefault('" + t.code + "', " + owner + ")"
	held := "ARRAY(SELECT privilege_type FROM aclexplode(coalesce(" + t.prefix + "acl, " + initial + ")) WHERE grantee = " + role
	return "SELECT " + object + " AS object, ARRAY(SELECT DISTINCT privilege_type FROM aclexplode(" + initial + ") ORDER BY 1) AS possible, " +
		held + ") AS held, " + held + " AND (is_grantable OR grantee = " + owner + ")) AS grantable FROM " + t.catalog + where + " ORDER BY 1"
}

// Gap is the privileges to grant or revoke on one object.
type Gap struct {
	Object     string
	Privileges []string
}

// gaps returns, for each object, those of the privileges in question that need work.
func (c Client) gaps(ctx context.Context, a access, needsWork func(h holding, privilege string) bool) (gaps []Gap, err error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	var searched []string
	if a.kind() == "function" {
		searched = []string{a.Schema}
	}
	holdings, err := rows[holding](ctx, c, a.holdingsQuery(), searched...)
	switch {
	case err != nil:
		return nil, err
	case len(holdings) > 1 && !a.everyObject():
		return nil, fmt.Errorf("several functions are called %s: name one with its arguments, as in %s", a.Object, holdings[0].Object)
	case len(holdings) == 0 && !a.everyObject():
		return nil, fmt.Errorf("the %s %s %w", a.kind(), a.Object, errNoObject)
	case len(holdings) == 0:
		if schema, err := c.Schema(ctx, a.Schema); schema == nil {
			return nil, cmp.Or(err, fmt.Errorf("the schema %s %w", a.Schema, errNoObject))
		}
	}
	for _, h := range holdings {
		asked := a.privileges()
		if len(asked) == 0 || slices.Contains(asked, "ALL") {
			asked = slices.Clone(h.Possible)
		}
		if asked = slices.DeleteFunc(asked, func(name string) bool { return !needsWork(h, name) }); len(asked) > 0 {
			gaps = append(gaps, Gap{h.Object, asked})
		}
	}
	return gaps, nil
}

// Lacking returns the privileges that the role does not hold or, with grantable, cannot pass on.
func (c Client) Lacking(ctx context.Context, a access, grantable bool) ([]Gap, error) {
	return c.gaps(ctx, a, func(h holding, name string) bool {
		return !slices.Contains(h.Held, name) || grantable && !slices.Contains(h.Grantable, name)
	})
}

// Held returns the privileges that the role holds.
func (c Client) Held(ctx context.Context, a access) ([]Gap, error) {
	gaps, err := c.gaps(ctx, a, func(h holding, name string) bool { return slices.Contains(h.Held, name) })
	if errors.Is(err, errNoObject) {
		return nil, nil
	}
	return gaps, err
}

// Grant gives the role what it lacks.
func (c Client) Grant(ctx context.Context, a access, grantable bool) (changed bool, err error) {
	to := " TO " + identifier(a.grantee())
	if grantable && a.kind() == "group" {
		to += " WITH ADMIN OPTION"
	} else if grantable {
		to += " WITH GRANT OPTION"
	}
	return c.closeGaps(ctx, a, "GRANT", to, func() ([]Gap, error) { return c.Lacking(ctx, a, grantable) })
}

// Revoke takes from the role what it holds.
func (c Client) Revoke(ctx context.Context, a access) (changed bool, err error) {
	return c.closeGaps(ctx, a, "REVOKE", " FROM "+identifier(a.grantee()), func() ([]Gap, error) { return c.Held(ctx, a) })
}

func (c Client) closeGaps(ctx context.Context, a access, verb, role string, find func() ([]Gap, error)) (bool, error) {
	gaps, err := find()
	if len(gaps) == 0 {
		return false, err
	}
	var statements []string
	for _, gap := range gaps {
		what := gap.Object
		if a.kind() != "group" {
			what = strings.Join(gap.Privileges, ", ") + " ON " + a.kind() + " " + what
		}
		statements = append(statements, verb+" "+what+role)
	}
	if err := c.transact(ctx, statements...); err != nil {
		return false, err
	}
	// The server only warns when a privilege is not ours to give, or came from another grantor.
	left, err := find()
	if len(left) > 0 {
		err = fmt.Errorf("the server accepted the %s but did not change %s on %s: connect as the role that grants it",
			verb, strings.Join(left[0].Privileges, ", "), left[0].Object)
	}
	same := func(a, b Gap) bool { return a.Object == b.Object && slices.Equal(a.Privileges, b.Privileges) }
	return !slices.EqualFunc(gaps, left, same), err
}
