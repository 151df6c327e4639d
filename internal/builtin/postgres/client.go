package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/builtin/config"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// errUnreachable is matched by the error when psql cannot start or cannot connect.
var errUnreachable = state.Lacks("cannot reach PostgreSQL")

// connection says how to reach a server.
type connection struct {
	User     string `arg:"user"`           // The role to connect as; the setting postgres.user unless given.
	Host     string `arg:"host"`           // The server, or the folder of its socket; the setting postgres.host unless given.
	Port     string `arg:"port"`           // The port; the setting postgres.port unless given.
	Database string `arg:"maintenance_db"` // The database to connect to; the setting postgres.maintenance_db, or postgres.
	Password string `arg:"password"`       // The password to connect with; the setting postgres.pass unless given.
	RunAs    string `arg:"runas,keyword"`  // The system user that runs psql; postgres for a local socket.
}

// Client runs SQL in one database.
type Client struct {
	to      connection
	psql    string
	timeout time.Duration
}

// Client completes the connection from the postgres.* settings.
func (c connection) Client(env *module.Env) Client {
	setting := func(name string) string { return config.Text(env, "postgres."+name, "") }
	c.User, c.Password = cmp.Or(c.User, setting("user")), cmp.Or(c.Password, setting("pass"))
	c.Host, c.Port = cmp.Or(c.Host, setting("host")), cmp.Or(c.Port, setting("port"))
	c.Database = cmp.Or(c.Database, setting("maintenance_db"), "postgres")
	if c.RunAs == "" && (c.Host == "" || c.Host[0] == '/') {
		if c.RunAs = "postgres"; runtime.GOOS == "openbsd" {
			c.RunAs = "_postgresql"
		}
	}
	client := Client{to: c, psql: "psql"}
	if dir := setting("bins_dir"); dir != "" {
		client.psql = cmp.Or(shell.Which(filepath.Join(dir, "psql")), client.psql)
	}
	if seconds, err := strconv.ParseFloat(setting("timeout"), 64); err == nil {
		client.timeout = clock.Seconds(seconds)
	}
	return client
}

// run sends a script down psql's stdin. The connection goes in the environment,
// which keeps the password out of argv and, unlike --dbname, takes a name as just a name.
func (c Client) run(ctx context.Context, script string) (string, error) {
	if strings.ContainsRune(script, 0) {
		return "", errors.New("PostgreSQL takes no NUL character")
	}
	env := []string{"PGCLIENTENCODING=UTF8", "PATH=/usr/local/bin:/usr/bin:/bin"}
	for name, value := range map[string]string{
		"PGUSER": c.to.User, "PGHOST": c.to.Host, "PGPORT": c.to.Port, "PGDATABASE": c.to.Database, "PGPASSWORD": c.to.Password,
	} {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	result, err := shell.Command{
		Argv:  []string{cmp.Or(shell.Which(c.psql), c.psql), "--no-psqlrc", "--no-password", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"},
		Stdin: strings.NewReader(script), Env: env, CleanEnv: true, Dir: "/", User: c.to.RunAs, Timeout: c.timeout,
	}.Run(ctx)
	const badScript = 3
	switch {
	case errors.Is(err, shell.ErrTimeout):
		return "", err
	case err != nil:
		return "", fmt.Errorf("%w: %w", errUnreachable, err)
	case result.Code == badScript:
		return "", errors.New(complaint(result.Stderr))
	case result.Code != 0:
		return "", fmt.Errorf("%w: %s", errUnreachable, complaint(result.Stderr))
	case result.Truncated:
		return "", errors.New("the answer of psql is too long")
	}
	return result.Stdout, nil
}

// complaint drops psql's quotation of the statement, which may hold a password's hash.
func complaint(stderr string) string {
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(stderr), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "LINE ") || strings.TrimSpace(line) == "^"
	})
	return strings.Join(lines, "\n")
}

// exec runs statements one by one, until one fails.
func (c Client) exec(ctx context.Context, statements ...string) error {
	_, err := c.run(ctx, strings.Join(statements, ";\n")+";\n")
	return err
}

// transact runs all the statements or none.
func (c Client) transact(ctx context.Context, statements ...string) error {
	return c.exec(ctx, slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})...)
}

// rows decodes the result of a query. Only the catalog and the given schemas are
// searched, so that the owner of a database cannot plant a function for us to call.
func rows[Row any](ctx context.Context, c Client, query string, schemas ...string) (found []Row, err error) {
	path := "pg_catalog"
	for _, schema := range schemas {
		path += ", " + identifier(schema)
	}
	out, err := c.run(ctx, "SET search_path = "+path+";\nSELECT coalesce(pg_catalog.json_agg(answer), '[]') FROM ("+query+") answer;\n")
	if err == nil {
		err = json.Unmarshal([]byte(out), &found)
	}
	return found, err
}

// first returns the first row, or nil.
func first[Row any](found []Row, err error) (*Row, error) {
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// literal uses the E form, which reads the same whatever standard_conforming_strings is.
func literal(text string) string {
	return "E'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", "''") + "'"
}

// clause returns " KEYWORD value", or nothing for an empty value.
func clause(keyword string, quote func(string) string, value string) string {
	if value == "" {
		return ""
	}
	return " " + keyword + " " + quote(value)
}

// named is a condition on a name, which every row meets if there is none.
func named(column, name string) string {
	return " WHERE true" + clause("AND "+column+" =", literal, name)
}

// checkName refuses a name that the server would not keep as it is.
func checkName(name string) error {
	if name == "" || len(name) > 63 || strings.ContainsRune(name, 0) {
		return fmt.Errorf("%q is not a name for PostgreSQL, which takes 1 to 63 bytes and no NUL", name)
	}
	return nil
}
