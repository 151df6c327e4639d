package mysql

import (
	"slices"
	"strings"
)

// token is a word, a mark or a quoted name in a GRANT statement.
type token struct {
	text   string
	quoted bool
}

func (t token) is(word string) bool { return !t.quoted && strings.EqualFold(t.text, word) }

func indexOf(tokens []token, word string) int {
	return slices.IndexFunc(tokens, func(t token) bool { return t.is(word) })
}

func tokenize(text string) (tokens []token) {
	const marks, spaces = ",().@", " \t\r\n"
	for text = strings.TrimLeft(text, spaces); text != ""; text = strings.TrimLeft(text, spaces) {
		if quote := text[:1]; quote == "`" || quote == "'" {
			name, rest, _ := strings.Cut(text[1:], quote)
			for strings.HasPrefix(rest, quote) {
				var more string
				more, rest, _ = strings.Cut(rest[1:], quote)
				name += quote + more
			}
			tokens, text = append(tokens, token{name, true}), rest
			continue
		}
		end := max(1, strings.IndexAny(text+" ", marks+spaces+"`'"))
		tokens, text = append(tokens, token{text: text[:end]}), text[end:]
	}
	return tokens
}

// privilege is one privilege, on one column or on none.
type privilege struct{ name, column string }

var (
	everything  = privilege{name: "ALL PRIVILEGES"}
	grantOption = privilege{name: "GRANT OPTION"}
	usage       = privilege{name: "USAGE"}
)

func (p privilege) String() string {
	if p.column == "" {
		return p.name
	}
	return p.name + " (" + identifier(p.column) + ")"
}

func (p privilege) equals(other privilege) bool {
	same := strings.NewReplacer("BINLOG MONITOR", "REPLICATION CLIENT", "REPLICATION REPLICA", "REPLICATION SLAVE",
		"REPLICA MONITOR", "SLAVE MONITOR", "READ ONLY", "READ_ONLY")
	return same.Replace(p.name) == same.Replace(other.name) && strings.EqualFold(p.column, other.column)
}

const knownPrivileges = ",ALL PRIVILEGES,ALTER,ALTER ROUTINE,BINLOG ADMIN,BINLOG MONITOR,BINLOG REPLAY,CONNECTION ADMIN,CREATE,CREATE ROLE," +
	"CREATE ROUTINE,CREATE TABLESPACE,CREATE TEMPORARY TABLES,CREATE USER,CREATE VIEW,DELETE,DELETE HISTORY,DROP,DROP ROLE,EVENT,EXECUTE," +
	"FEDERATED ADMIN,FILE,GRANT OPTION,INDEX,INSERT,LOCK TABLES,PROCESS,READ ONLY ADMIN,READ_ONLY ADMIN,REFERENCES,RELOAD,REPLICA MONITOR," +
	"REPLICATION CLIENT,REPLICATION MASTER ADMIN,REPLICATION REPLICA,REPLICATION SLAVE,REPLICATION SLAVE ADMIN,SELECT,SET USER," +
	"SHOW CREATE ROUTINE,SHOW DATABASES,SHOW VIEW,SHUTDOWN,SLAVE MONITOR,SUPER,TRIGGER,UPDATE,USAGE,"

// known also takes MySQL's dynamic privileges, such as BACKUP_ADMIN, which plugins add to.
func (p privilege) known() bool {
	dynamic := strings.Contains(p.name, "_") && strings.Trim(p.name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	return dynamic || strings.Contains(knownPrivileges, ","+p.name+",")
}

// parsePrivileges reads a list such as "select (a, b), lock tables".
func parsePrivileges(tokens []token) (privileges []privilege, ok bool) {
	for len(tokens) > 0 {
		var words []string
		for ; len(tokens) > 0 && !tokens[0].is(",") && !tokens[0].is("("); tokens = tokens[1:] {
			if tokens[0].quoted {
				return nil, false
			}
			words = append(words, strings.ToUpper(tokens[0].text))
		}
		name, columns := strings.Join(words, " "), []token{{}}
		if name == "ALL" {
			name = everything.name
		}
		if len(tokens) > 0 && tokens[0].is("(") {
			end := indexOf(tokens, ")")
			if end < 2 {
				return nil, false
			}
			columns, tokens = tokens[1:end], tokens[end+1:]
		}
		for _, column := range columns {
			if !column.is(",") {
				privileges = append(privileges, privilege{name, column.text})
			}
		}
		if len(tokens) > 0 && tokens[0].is(",") {
			tokens = tokens[1:]
		}
	}
	return privileges, len(privileges) > 0
}

// level is what privileges are on. An empty name is the wildcard *.
type level struct{ routine, database, table string }

func (l level) String() string {
	part := func(name string) string {
		if name == "" {
			return "*"
		}
		return identifier(name)
	}
	return strings.TrimSpace(l.routine + " " + part(l.database) + "." + part(l.table))
}

// parseLevel reads "db.*", "`db`.`table`" or "PROCEDURE db.name".
func parseLevel(tokens []token) (l level, ok bool) {
	if len(tokens) == 4 && (tokens[0].is("PROCEDURE") || tokens[0].is("FUNCTION")) {
		l.routine, tokens = strings.ToUpper(tokens[0].text), tokens[1:]
	}
	if len(tokens) != 3 || !tokens[1].is(".") || tokens[0].text == "" || tokens[2].text == "" {
		return l, false
	}
	if !tokens[0].is("*") {
		l.database = tokens[0].text
	}
	if !tokens[2].is("*") {
		l.table = tokens[2].text
	}
	return l, l.database != "" || l.table == ""
}

// parseGrants reads the answer to SHOW GRANTS, passing over roles, proxies and partial revokes.
func parseGrants(lines []string) map[level][]privilege {
	held := map[level][]privilege{}
	for _, line := range lines {
		tokens := tokenize(line)
		on, to := indexOf(tokens, "ON"), indexOf(tokens, "TO")
		if on < 1 || to < on || !tokens[0].is("GRANT") {
			continue
		}
		privileges, _ := parsePrivileges(tokens[1:on])
		if l, ok := parseLevel(tokens[on+1 : to]); ok {
			if passesOn(line) {
				privileges = append(privileges, grantOption)
			}
			held[l] = append(held[l], privileges...)
		}
	}
	return held
}

const withGrantOption = " WITH GRANT OPTION"

// passesOn looks from the end of a line, since the quotes in a REQUIRE clause before it are not escaped.
func passesOn(line string) bool {
	i := strings.LastIndex(line, withGrantOption)
	return i >= 0 && !strings.ContainsAny(line[i:], "'`")
}

func list(privileges []privilege) string {
	names := make([]string, len(privileges))
	for i, p := range privileges {
		names[i] = p.String()
	}
	return strings.Join(names, ", ")
}
