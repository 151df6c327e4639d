package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Charset is how a database stores and sorts text.
type Charset struct {
	CharacterSet string `arg:"character_set" data:"character_set"` // The default character set.
	Collate      string `arg:"collate" data:"collate"`             // The default collation.
}

func (c Charset) sql() (clauses string) {
	if c.CharacterSet != "" {
		clauses += " CHARACTER SET " + literal(c.CharacterSet)
	}
	if c.Collate != "" {
		clauses += " COLLATE " + literal(c.Collate)
	}
	return clauses
}

// Satisfies reports whether a database's charset is the one wanted, in so far as one is.
func (c Charset) Satisfies(want Charset) bool {
	// Servers report utf8 by its newer name.
	plain := func(name string) string { return strings.Replace(strings.ToLower(name), "utf8mb3", "utf8", 1) }
	same := func(have, want string) bool { return want == "" || plain(have) == plain(want) }
	return same(c.CharacterSet, want.CharacterSet) && same(c.Collate, want.Collate)
}

// Database returns the charset of a database, or nil if there is none.
func (c Client) Database(ctx context.Context, name string) (*Charset, error) {
	found, err := c.query(ctx, "SELECT default_character_set_name AS charset, default_collation_name AS sorting FROM information_schema.schemata"+
		" WHERE schema_name = "+literal(name)+" AND (@@lower_case_table_names > 0 OR HEX(schema_name) = HEX("+literal(name)+"))")
	if len(found.rows) == 0 {
		return nil, err
	}
	return &Charset{found.cell("charset"), found.cell("sorting")}, err
}

// ConfirmAbsent fails unless the server says that there is no such database.
// [Client.Database] does not see one on which the login has no privileges.
func (c Client) ConfirmAbsent(ctx context.Context, name string) error {
	err := c.exec(ctx, "SHOW CREATE DATABASE "+identifier(name))
	if err != nil && !strings.Contains(err.Error(), "ERROR 1049 ") {
		return fmt.Errorf("cannot tell whether there is a database %s: %w", name, err)
	}
	return nil
}

// CreateDatabase creates a database.
func (c Client) CreateDatabase(ctx context.Context, name string, charset Charset) error {
	return c.exec(ctx, "CREATE DATABASE "+identifier(name)+charset.sql())
}

// AlterDatabase changes the defaults of a database, and not its tables.
func (c Client) AlterDatabase(ctx context.Context, name string, charset Charset) error {
	return c.exec(ctx, "ALTER DATABASE "+identifier(name)+charset.sql())
}

// checkDroppable refuses the server's own databases.
func checkDroppable(name string) error {
	if slices.Contains([]string{"mysql", "information_schema", "performance_schema"}, strings.ToLower(name)) {
		return fmt.Errorf("the database %s is the server's own, and cannot be removed", name)
	}
	return nil
}

// DropDatabase removes a database.
func (c Client) DropDatabase(ctx context.Context, name string) error {
	if err := checkDroppable(name); err != nil {
		return err
	}
	return c.exec(ctx, "DROP DATABASE "+identifier(name))
}
