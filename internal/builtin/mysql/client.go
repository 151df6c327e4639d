package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/builtin/config"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/salt/state"
)

// errUnreachable is matched by the error when the client cannot start, connect or log in.
var errUnreachable = state.Lacks("cannot reach the MySQL server")

// connection says how to reach a server.
type connection struct {
	LoginHost    string `arg:"connection_host,keyword"`          // The server; the setting mysql.host unless given.
	LoginPort    string `arg:"connection_port,keyword"`          // The port; the setting mysql.port unless given.
	LoginSocket  string `arg:"connection_unix_socket,keyword"`   // The server's socket; the setting mysql.unix_socket unless given.
	LoginUser    string `arg:"connection_user,keyword"`          // The user to connect as; the setting mysql.user unless given.
	LoginPass    string `arg:"connection_pass,keyword"`          // The password to connect with; the setting mysql.pass unless given.
	LoginDB      string `arg:"connection_db,keyword"`            // The database to connect to; the setting mysql.db unless given.
	DefaultFile  string `arg:"connection_default_file,keyword"`  // An option file to log in by, in place of the mysql.* settings; or the setting mysql.default_file.
	DefaultGroup string `arg:"connection_default_group,keyword"` // A group of the option file to read besides client; or the setting mysql.default_group.

	// Text is always sent as the UTF-8 that it is.
	_ struct{} `unsupported:"client_flags connection_conv" inert:"connection_charset connection_use_unicode saltenv" unknown:"warn"`
}

// Client runs SQL on one server.
type Client struct {
	options map[string]string // by the client's own names
	version string
	account string // the one that is logged in, as user@host
}

// Connect finds the server that the arguments and the mysql.* settings name.
func (c connection) Connect(ctx context.Context, env *module.Env) (Client, error) {
	setting := func(given, name string) string {
		if given != "" || c.DefaultFile != "" {
			return given
		}
		return config.Text(env, "mysql."+name, "")
	}
	options, err := readOptions(env, setting(c.DefaultFile, "default_file"), setting(c.DefaultGroup, "default_group"))
	if err != nil {
		return Client{}, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	for name, value := range map[string]string{
		"host": setting(c.LoginHost, "host"), "port": setting(c.LoginPort, "port"), "socket": setting(c.LoginSocket, "unix_socket"),
		"user": setting(c.LoginUser, "user"), "password": setting(c.LoginPass, "pass"), "database": setting(c.LoginDB, "db"),
	} {
		if value != "" {
			options[name] = value
		}
	}
	// To Salt's driver localhost is the socket, but MariaDB's client takes a port to mean TCP.
	if cmp.Or(options["host"], "localhost") == "localhost" && options["protocol"] == "" {
		delete(options, "port")
	}
	client := Client{options: options}
	return client, client.greet(ctx)
}

// ConnectFor is Connect for work on an account. If that is the account that logs
// in, an earlier run may have set its password, so the new one is tried too.
func (c connection) ConnectFor(ctx context.Context, env *module.Env, user, password string) (Client, error) {
	client, err := c.Connect(ctx, env)
	if err != nil && password != "" && strings.Contains(err.Error(), "Access denied for user '"+user+"'@") {
		if c.LoginPass = password; client.options["password"] != password {
			return c.Connect(ctx, env)
		}
	}
	return client, err
}

func (c *Client) greet(ctx context.Context) error {
	found, err := c.query(ctx, "SELECT VERSION() AS version, CURRENT_USER() AS account")
	if err != nil {
		return fmt.Errorf("%w: %w", errUnreachable, err)
	}
	c.version, c.account = found.cell("version"), found.cell("account")
	return nil
}

func (c Client) isLoggedInAs(a Account) bool { return c.account == a.User+"@"+strings.ToLower(a.Host) }

func (c Client) isMariaDB() bool { return strings.Contains(c.version, "MariaDB") }

// run sends a script down the client's stdin.
func (c Client) run(ctx context.Context, script string) (table, error) {
	if strings.ContainsRune(script, 0) {
		return table{}, errors.New("a name or password cannot hold a NUL character")
	}
	// In binary mode the client takes no backslash for a command of its own.
	argv := []string{cmp.Or(shell.Which("mariadb"), shell.Which("mysql"), "mysql"), "--no-defaults", "--batch", "--binary-mode", "--default-character-set=utf8mb4"}
	var env []string
	for _, name := range slices.Sorted(maps.Keys(c.options)) {
		switch value := c.options[name]; {
		case name == "password":
			env = append(env, "MYSQL_PWD="+value)
		case value == "":
			argv = append(argv, "--"+name)
		default:
			argv = append(argv, "--"+name+"="+value)
		}
	}
	printed, err := shell.Command{Argv: argv, Env: env, CleanEnv: true, Dir: "/", Stdin: strings.NewReader(script)}.Output(ctx)
	if exit, ok := errors.AsType[*shell.ExitError](err); ok {
		err = errors.New(complaint(exit.Result))
	}
	if err != nil {
		return table{}, err
	}
	return parseTable(printed), nil
}

// complaint returns the error without any quotation of the statement, which may hold a password.
func complaint(result shell.Result) string {
	text := "\n" + result.Stderr
	if start, end := strings.Index(text, "\n--------------\n"), strings.LastIndex(text, "\n--------------\n"); start < end {
		text = text[:start] + text[end+len("\n--------------"):]
	}
	text, _, _ = strings.Cut(text, " near '")
	return cmp.Or(strings.TrimSpace(text), fmt.Sprint("the client ended with status ", result.Code))
}

// query runs statements of our own, in the one mode for which literal is right.
func (c Client) query(ctx context.Context, statements ...string) (table, error) {
	return c.run(ctx, "SET SESSION sql_mode = 'NO_BACKSLASH_ESCAPES', sql_quote_show_create = 1;\n"+strings.Join(statements, ";\n")+";\n")
}

func (c Client) exec(ctx context.Context, statements ...string) error {
	_, err := c.query(ctx, statements...)
	return err
}

// hide masks a text in an error.
func hide(err error, text string) error {
	if err == nil {
		return nil
	}
	var secrets secret.Set
	secrets.Add(text)
	return errors.New(secrets.Hide(err.Error()))
}

// table is the client's batch output.
type table struct {
	columns []string
	rows    [][]string
}

func parseTable(out string) (t table) {
	unescape := strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\0`, "\x00")
	for line := range strings.Lines(out) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if t.columns == nil {
			t.columns = cells
			continue
		}
		for i, cell := range cells {
			cells[i] = unescape.Replace(cell)
		}
		t.rows = append(t.rows, cells)
	}
	return t
}

func (t table) column(i int) []string {
	cells := []string{}
	for _, row := range t.rows {
		if i < len(row) {
			cells = append(cells, row[i])
		}
	}
	return cells
}

// cell returns a column of the first row, or "".
func (t table) cell(name string) string {
	i := slices.IndexFunc(t.columns, func(column string) bool { return strings.EqualFold(column, name) })
	if i < 0 || len(t.rows) == 0 || i >= len(t.rows[0]) {
		return ""
	}
	return t.rows[0][i]
}

func identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
