package mysql

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/crypt"
)

const nativePlugin = "mysql_native_password"

// Account is a user from a host.
type Account struct{ User, Host string }

func (a Account) String() string { return a.User + "@" + a.Host }

// The server keeps hosts in lower case.
func (a Account) sql() string { return literal(a.User) + "@" + literal(strings.ToLower(a.Host)) }

func (a Account) where() string {
	return " WHERE User = " + literal(a.User) + " AND Host = " + literal(strings.ToLower(a.Host))
}

// credentials is how an account proves who it is.
type credentials struct {
	Password     string     `arg:"password"`                        // The password; it beats password_hash.
	Hash         string     `arg:"password_hash"`                   // The password's hash, as the server stores it.
	Passwordless arg.Switch `arg:"allow_passwordless|passwordless"` // Allow it to have no password.
	Socket       arg.Switch `arg:"unix_socket"`                     // Log in as the system user of the same name.
	Column       string     `arg:"password_column"`                 // The column of mysql.user that holds the hash.
	Plugin       string     `arg:"auth_plugin"`                     // The authentication plugin; mysql_native_password where the server has it.
}

func (c credentials) secret() string { return cmp.Or(c.Password, c.Hash) }

func checkable(plugin string) bool {
	return plugin == "" || plugin == nativePlugin || plugin == "caching_sha2_password" || plugin == "sha256_password"
}

// Check refuses credentials that an account from this host cannot have.
func (c credentials) Check(host string) error {
	switch socket := bool(c.Socket); {
	case c.secret() == "" && !bool(c.Passwordless) && !socket:
		return errors.New("give a password or a password_hash, or set allow_passwordless")
	case socket && c.secret() != "":
		return errors.New("a user with unix_socket takes no password")
	case socket && host != "localhost":
		return errors.New("unix_socket needs the host localhost")
	case c.Password != "" && !checkable(c.Plugin):
		return fmt.Errorf("xssh cannot compare passwords of the auth_plugin %q: give a password_hash", c.Plugin)
	case strings.ContainsRune(c.secret(), 0):
		return errors.New("a password cannot hold a NUL character")
	}
	return nil
}

// Login is an account's row in mysql.user.
type Login struct{ row table }

// Login returns an account's row, or nil if there is none.
func (c Client) Login(ctx context.Context, a Account) (*Login, error) {
	found, err := c.query(ctx, "SELECT * FROM mysql.user"+a.where())
	if len(found.rows) == 0 {
		return nil, err
	}
	return &Login{found}, err
}

// plugin returns the plugin that credentials ask for, or "" if any will do.
func (c Client) plugin(want credentials) string {
	switch socket := bool(want.Socket); {
	case socket && c.isMariaDB():
		return "unix_socket"
	case socket:
		return "auth_socket"
	case c.isMariaDB() && checkable(want.Plugin):
		return nativePlugin // as in Salt, so that one tree serves both servers
	}
	return want.Plugin
}

// Accepts reports whether an account has these credentials. It logs in nowhere.
func (c Client) Accepts(ctx context.Context, a Account, have *Login, want credentials) (bool, error) {
	plugin, wanted := cmp.Or(have.row.cell("plugin"), nativePlugin), c.plugin(want)
	stored := cmp.Or(have.row.cell(cmp.Or(want.Column, "authentication_string")), have.row.cell("Password"))
	switch {
	case bool(want.Socket) && plugin == nativePlugin && stored == "invalid" && c.isMariaDB():
		// MariaDB's own root has no usable password, and the socket as its second way in.
		found, err := c.query(ctx, "SELECT 1 FROM mysql.global_priv"+a.where()+` AND JSON_CONTAINS(Priv, '{"plugin":"unix_socket"}', '$.auth_or')`)
		return len(found.rows) > 0, err
	case plugin != wanted && (wanted != "" || !checkable(plugin)):
		return false, nil
	case bool(want.Socket):
		return true, nil
	case want.Password != "":
		return hashes(want.Password, stored), nil
	case plugin == nativePlugin:
		return strings.EqualFold(stored, want.Hash), nil
	}
	return stored == want.Hash, nil
}

// hashes reports whether stored is a hash of the password, in any of MySQL's three forms.
func hashes(password, stored string) bool {
	const saltSize, digestSize = 20, 43
	switch {
	case strings.HasPrefix(stored, "$A$") && len(stored) == len("$A$005$")+saltSize+digestSize:
		thousands, err := strconv.ParseUint(stored[3:6], 16, 16)
		return err == nil && crypt.SHA256Digest(password, stored[7:7+saltSize], int(thousands)*1000) == stored[7+saltSize:]
	case strings.HasPrefix(stored, "$5$") && len(stored) == len("$5$$")+saltSize+digestSize:
		return crypt.SHA256Digest(password, stored[3:3+saltSize], 5000) == stored[4+saltSize:]
	}
	inner := sha1.Sum([]byte(password))
	return strings.EqualFold(stored, fmt.Sprintf("*%X", sha1.Sum(inner[:])))
}

// identified returns the clause that gives an account its credentials.
func (c Client) identified(ctx context.Context, want credentials) (string, error) {
	plugin := c.plugin(want)
	if plugin == "" {
		// MySQL 8.4 turns the old plugin off.
		active, err := c.query(ctx, "SELECT 1 FROM information_schema.plugins WHERE plugin_status = 'ACTIVE' AND plugin_name = "+literal(nativePlugin))
		if err != nil {
			return "", err
		}
		if plugin = nativePlugin; len(active.rows) == 0 || strings.HasPrefix(want.Hash, "$A$") {
			plugin = "caching_sha2_password"
		}
	}
	switch with := " IDENTIFIED WITH " + identifier(plugin); {
	case c.isMariaDB() && plugin == nativePlugin && (want.Password != "" || want.Hash == ""):
		return " IDENTIFIED BY " + literal(want.Password), nil
	case want.Password != "":
		return with + " BY " + literal(want.Password), nil
	case want.Hash != "":
		return with + " AS " + literal(want.Hash), nil
	default:
		return with, nil
	}
}

// SetAccount creates an account, or gives one that exists other credentials.
func (c Client) SetAccount(ctx context.Context, a Account, exists bool, want credentials) error {
	if err := want.Check(a.Host); err != nil {
		return err
	}
	clause, err := c.identified(ctx, want)
	if err != nil {
		return err
	}
	verb := "CREATE"
	if exists {
		verb = "ALTER"
	}
	return hide(c.exec(ctx, verb+" USER "+a.sql()+clause), want.secret())
}

// DropAccount removes an account.
func (c Client) DropAccount(ctx context.Context, a Account) error {
	return c.exec(ctx, "DROP USER "+a.sql())
}
