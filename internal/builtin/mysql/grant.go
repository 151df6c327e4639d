package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state"
)

// errNoAccount is matched by the error for a grant to an account that does not exist.
var errNoAccount = state.Lacks("there is no user")

// Grant is some privileges of an account.
type Grant struct {
	Privileges  arg.Words  `arg:"grant,required"`    // The privileges, with commas between, or all privileges.
	Database    string     `arg:"database,required"` // What they are on: db.table, db.* or *.*.
	User        string     `arg:"user,required"`     // The user.
	Host        string     `arg:"host"`              // The host that the user connects from.
	GrantOption arg.Switch `arg:"grant_option"`      // With the right to pass them on.
	Escape      bool       `arg:"escape"`            // Take database as plain names; if false it is read as SQL, where _ is a wildcard.
}

// defaultGrant holds the defaults of the arguments.
var defaultGrant = Grant{Host: "localhost", Escape: true}

func (g Grant) account() Account { return Account{g.User, g.Host} }

// parse returns the privileges, and the level to grant them on followed by any other spelling of it.
func (g Grant) parse() (privileges []privilege, levels []level, err error) {
	text := strings.Join(g.Privileges, ",")
	privileges, ok := parsePrivileges(tokenize(text))
	if !ok {
		return nil, nil, fmt.Errorf("the grant %q is not a list of privileges", text)
	}
	for _, p := range privileges {
		if !p.known() {
			return nil, nil, fmt.Errorf("there is no privilege %q", p.name)
		}
	}
	if g.GrantOption {
		privileges = append(privileges, grantOption)
	}
	tokens := tokenize(g.Database)
	if dot := strings.LastIndex(g.Database, "."); g.Escape && dot >= 0 {
		name := func(text string) token { return token{text, text != "*"} }
		tokens = []token{name(g.Database[:dot]), {text: "."}, name(g.Database[dot+1:])}
	}
	plain, ok := parseLevel(tokens)
	if !ok {
		return nil, nil, fmt.Errorf("the database %q is not of the form db.table, db.* or *.*", g.Database)
	}
	if g.Escape && plain.table == "" && strings.ContainsAny(plain.database, `_\`) {
		// Here the server takes a pattern. As in Salt % stays a wildcard, and \_ is left as it is.
		exact := level{database: strings.NewReplacer(`\_`, `\_`, `\%`, `\%`, `\`, `\\`, "_", `\_`).Replace(plain.database)}
		return privileges, slices.Compact([]level{exact, plain}), nil
	}
	return privileges, []level{plain}, nil
}

// Validate refuses privileges and levels that cannot be read.
func (g Grant) Validate() error {
	_, _, err := g.parse()
	return err
}

func (c Client) showGrants(ctx context.Context, a Account) ([]string, error) {
	found, err := c.query(ctx, "SHOW GRANTS FOR "+a.sql())
	if err != nil && strings.Contains(err.Error(), "ERROR 1141 ") {
		return nil, fmt.Errorf("%w %s", errNoAccount, a)
	}
	// The heading names the account, and its newlines are not escaped.
	lines := found.column(0)
	lines = lines[min(len(lines), strings.Count(a.String(), "\n")):]
	// MariaDB also lists what is granted to PUBLIC and to an active role, which is not the account's own.
	return slices.DeleteFunc(lines, func(line string) bool {
		tokens := tokenize(line)
		to := indexOf(tokens, "TO")
		return to >= 0 && (len(tokens) < to+3 || !tokens[to+2].is("@"))
	}), err
}

func covers(held []privilege, p privilege) bool {
	return p == usage || p != grantOption && slices.Contains(held, everything) ||
		slices.ContainsFunc(held, func(h privilege) bool { return h.equals(p) || h.equals(privilege{name: p.name}) })
}

// spellsOutAll reports whether held is how MySQL 8 shows ALL on *.*: as every privilege that it has.
func (c Client) spellsOutAll(ctx context.Context, held []privilege) (bool, error) {
	found, err := c.query(ctx, "SHOW PRIVILEGES")
	return err == nil && !slices.ContainsFunc(found.column(0), func(name string) bool {
		p := privilege{name: strings.ToUpper(name)}
		return p != grantOption && p.name != "PROXY" && !covers(held, p)
	}), err
}

// toGrant returns the statements that would give an account what it lacks of a
// grant, and with revokeFirst then take away its other privileges on that level.
func (c Client) toGrant(ctx context.Context, g Grant, revokeFirst bool) ([]string, error) {
	wanted, levels, err := g.parse()
	if err != nil {
		return nil, err
	}
	lines, err := c.showGrants(ctx, g.account())
	if err != nil {
		return nil, err
	}
	byLevel := parseGrants(lines)
	var held []privilege
	for _, l := range levels {
		held = append(held, byLevel[l]...)
	}
	if levels[0] == (level{}) && !c.isMariaDB() && slices.Contains(wanted, everything) {
		if all, err := c.spellsOutAll(ctx, held); err != nil {
			return nil, err
		} else if all {
			held = append(held, everything)
		}
	}
	if !slices.ContainsFunc(wanted, func(p privilege) bool { return !covers(held, p) }) {
		return nil, nil
	}
	named := slices.DeleteFunc(slices.Clone(wanted), func(p privilege) bool { return p == grantOption })
	if len(named) == 0 {
		named = []privilege{usage}
	}
	grant := "GRANT " + list(named) + " ON " + levels[0].String() + " TO " + g.account().sql()
	if slices.Contains(wanted, grantOption) {
		grant += withGrantOption
	}
	if !revokeFirst {
		return []string{grant}, nil
	}
	// The grant goes first too: if the server refuses it, nothing has been taken away.
	statements := []string{grant}
	for _, l := range levels {
		statements = append(statements, revocations(g.account(), l, slices.DeleteFunc(byLevel[l], func(p privilege) bool {
			return p.column == "" && covers(wanted, p) || slices.ContainsFunc(wanted, p.equals)
		}))...)
	}
	if len(statements) > 1 {
		statements = append(statements, grant)
	}
	return statements, nil
}

// ToRevoke returns the statements that would take away what an account holds of a grant.
func (c Client) ToRevoke(ctx context.Context, g Grant) (statements []string, err error) {
	unwanted, levels, err := g.parse()
	if err != nil {
		return nil, err
	}
	lines, err := c.showGrants(ctx, g.account())
	if errors.Is(err, errNoAccount) {
		return nil, nil
	}
	byLevel := parseGrants(lines)
	for _, l := range levels {
		held := byLevel[l]
		taken := slices.DeleteFunc(slices.Clone(unwanted), func(p privilege) bool {
			if p == everything {
				return !slices.ContainsFunc(held, func(h privilege) bool { return h != usage && h != grantOption })
			}
			return !covers(held, p)
		})
		statements = append(statements, revocations(g.account(), l, taken)...)
	}
	return statements, err
}

// revocations gives the grant option a statement of its own, since it cannot be listed with ALL.
func revocations(a Account, l level, privileges []privilege) (statements []string) {
	from := " ON " + l.String() + " FROM " + a.sql()
	if slices.Contains(privileges, grantOption) {
		statements = append(statements, "REVOKE GRANT OPTION"+from)
	}
	if privileges = slices.DeleteFunc(privileges, func(p privilege) bool { return p == usage || p == grantOption }); len(privileges) > 0 {
		statements = append(statements, "REVOKE "+list(privileges)+from)
	}
	return statements
}

// Settle runs the statements that pending returns, and checks that they left nothing to do.
func (c Client) Settle(ctx context.Context, pending func(context.Context) ([]string, error)) error {
	statements, err := pending(ctx)
	if len(statements) == 0 {
		return err
	}
	if err := c.exec(ctx, statements...); err != nil {
		return err
	}
	if statements, err = pending(ctx); len(statements) > 0 {
		return fmt.Errorf("the server accepted %s, but does not show its effect", statements[0])
	}
	return err
}

// granting is a grant with the arguments that only matter when it is given.
type granting struct {
	Grant
	TLS         tls  `arg:"ssl_option"`           // What the user's connections must have: a list of SSL, X509, SUBJECT, ISSUER and CIPHER, each with its value.
	RevokeFirst bool `arg:"revoke_first,keyword"` // If the grant is missing, also revoke the user's other privileges on the same database.
}

// Pending returns the statements that the grant still needs.
func (g granting) Pending(ctx context.Context, c Client) ([]string, error) {
	grants, err := c.toGrant(ctx, g.Grant, g.RevokeFirst)
	if err != nil {
		return nil, err
	}
	requirement, err := c.toRequire(ctx, g.Grant, g.TLS)
	return append(requirement, grants...), err
}
