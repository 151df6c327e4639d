package postgres

import (
	"context"
	"strings"
)

// databaseInfo is a database as the server has it.
type databaseInfo struct {
	Name       string
	Owner      string `data:"Owner"`
	Encoding   string `data:"Encoding"`
	Collate    string `data:"Collate"`
	Ctype      string `data:"Ctype"`
	Access     string `data:"Access privileges"`
	Tablespace string `data:"Tablespace"`
}

// placement is the settings of a database that can change.
type placement struct {
	Tablespace string `arg:"tablespace,keyword"` // The default tablespace.
	Owner      string `arg:"owner,keyword"`      // The role that owns it.
}

// origin is the settings of a database that are fixed when it is created.
type origin struct {
	Encoding string `arg:"encoding,keyword"`   // The character encoding.
	Collate  string `arg:"lc_collate,keyword"` // The locale for sorting.
	Ctype    string `arg:"lc_ctype,keyword"`   // The locale for classes of characters.
	Template string `arg:"template,keyword"`   // The database to copy.
}

func (c Client) databases(ctx context.Context, name string) ([]databaseInfo, error) {
	return rows[databaseInfo](ctx, c, `SELECT datname AS name, pg_get_userbyid(datdba) AS owner, pg_encoding_to_char(encoding) AS encoding,
		datcollate AS collate, datctype AS ctype, datacl::text AS access, spcname AS tablespace
		FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace`+named("datname", name)+" ORDER BY 1")
}

// Database returns a database, or nil if there is none.
func (c Client) Database(ctx context.Context, name string) (*databaseInfo, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return first(c.databases(ctx, name))
}

// LacksDatabase reports whether the server answers, but has not the database that this client connects to.
func (c Client) LacksDatabase(ctx context.Context) bool {
	name := c.to.Database
	c.to.Database = "postgres"
	database, err := c.Database(ctx, name)
	return database == nil && err == nil
}

// SameEncoding reports whether two names, such as UTF8 and utf-8, are of one encoding.
func (c Client) SameEncoding(ctx context.Context, a, b string) (bool, error) {
	if strings.EqualFold(a, b) {
		return true, nil
	}
	found, err := rows[struct{}](ctx, c, "SELECT 1 WHERE pg_char_to_encoding("+literal(a)+") = pg_char_to_encoding("+literal(b)+")")
	return len(found) > 0, err
}

// CreateDatabase creates a database.
func (c Client) CreateDatabase(ctx context.Context, name string, at placement, from origin) error {
	if err := checkName(name); err != nil {
		return err
	}
	return c.exec(ctx, "CREATE DATABASE "+identifier(name)+
		clause("TABLESPACE", identifier, at.Tablespace)+clause("OWNER", identifier, at.Owner)+clause("TEMPLATE", identifier, from.Template)+
		clause("ENCODING", literal, from.Encoding)+clause("LC_COLLATE", literal, from.Collate)+clause("LC_CTYPE", literal, from.Ctype))
}

// AlterDatabase moves a database or changes its owner, and with recurse that of what is in it.
func (c Client) AlterDatabase(ctx context.Context, name string, to placement, recurse bool) error {
	if err := checkName(name); err != nil {
		return err
	}
	alter := "ALTER DATABASE " + identifier(name)
	if to.Tablespace != "" {
		if err := c.exec(ctx, alter+" SET TABLESPACE "+identifier(to.Tablespace)); err != nil {
			return err
		}
	}
	if to.Owner == "" {
		return nil
	}
	handOver := " OWNER TO " + identifier(to.Owner)
	statements := []string{alter + handOver}
	if recurse {
		c.to.Database = name
		objects, err := rows[struct{ Object string }](ctx, c, ownedObjects)
		if err != nil {
			return err
		}
		for _, row := range objects {
			statements = append(statements, "ALTER "+row.Object+handOver)
		}
	}
	return c.transact(ctx, statements...)
}

// ownedObjects leaves out what belongs to an extension, and the sequences that follow their table.
const ownedObjects = `WITH spaces AS (SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema')
	SELECT object FROM (
		SELECT oid, 'pg_namespace'::regclass AS class, 'SCHEMA ' || quote_ident(nspname) AS object FROM spaces
		UNION ALL SELECT oid, tableoid, 'TABLE ' || oid::regclass FROM pg_class c
			WHERE relnamespace IN (SELECT oid FROM spaces) AND (relkind IN ('r', 'p', 'v', 'm', 'f') OR relkind = 'S' AND NOT EXISTS
				(SELECT 1 FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype IN ('a', 'i')))
		UNION ALL SELECT oid, tableoid, 'ROUTINE ' || oid::regprocedure FROM pg_proc WHERE pronamespace IN (SELECT oid FROM spaces)
	) o WHERE NOT EXISTS (SELECT 1 FROM pg_depend WHERE classid = o.class AND objid = o.oid AND deptype = 'e')`

// DropDatabase ends the sessions in a database and removes it.
func (c Client) DropDatabase(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	version, err := first(rows[struct{ Number int }](ctx, c, "SELECT current_setting('server_version_num')::int AS number"))
	if err != nil {
		return err
	}
	drop := "DROP DATABASE " + identifier(name)
	if version.Number >= 13_00_00 {
		return c.exec(ctx, drop+" WITH (FORCE)")
	}
	return c.exec(ctx, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"+named("datname", name)+" AND pid <> pg_backend_pid()", drop)
}

// schemaInfo is a schema as the server has it.
type schemaInfo struct {
	Owner string `data:"owner"`
	ACL   string `data:"acl"`
}

// Schema returns a schema, or nil if there is none.
func (c Client) Schema(ctx context.Context, name string) (*schemaInfo, error) {
	return first(rows[schemaInfo](ctx, c, "SELECT pg_get_userbyid(nspowner) AS owner, nspacl::text AS acl FROM pg_namespace WHERE nspname = "+literal(name)))
}

// CreateSchema creates a schema. The owner may be empty.
func (c Client) CreateSchema(ctx context.Context, name, owner string) error {
	return c.exec(ctx, "CREATE SCHEMA "+identifier(name)+clause("AUTHORIZATION", identifier, owner))
}

// DropSchema removes an empty schema.
func (c Client) DropSchema(ctx context.Context, name string) error {
	return c.exec(ctx, "DROP SCHEMA "+identifier(name))
}

// extensionInfo is an installed extension.
type extensionInfo struct{ Version, Schema string }

// Extension returns an installed extension, or nil.
func (c Client) Extension(ctx context.Context, name string) (*extensionInfo, error) {
	return first(rows[extensionInfo](ctx, c, `SELECT extversion AS version, nspname AS schema
		FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = `+literal(name)))
}

// CreateExtension installs an extension. What is empty in want is the server's choice.
func (c Client) CreateExtension(ctx context.Context, name string, want extensionInfo) error {
	return c.exec(ctx, "CREATE EXTENSION "+identifier(name)+clause("SCHEMA", identifier, want.Schema)+clause("VERSION", literal, want.Version))
}

// AlterExtension moves or updates an extension. What is empty in want stays.
func (c Client) AlterExtension(ctx context.Context, name string, want extensionInfo) error {
	var statements []string
	for _, change := range []string{clause("SET SCHEMA", identifier, want.Schema), clause("UPDATE TO", literal, want.Version)} {
		if change != "" {
			statements = append(statements, "ALTER EXTENSION "+identifier(name)+change)
		}
	}
	return c.transact(ctx, statements...)
}

// DropExtension removes an extension, and with cascade what depends on it.
func (c Client) DropExtension(ctx context.Context, name string, cascade bool) error {
	if cascade {
		return c.exec(ctx, "DROP EXTENSION "+identifier(name)+" CASCADE")
	}
	return c.exec(ctx, "DROP EXTENSION "+identifier(name))
}
