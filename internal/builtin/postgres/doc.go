// Package postgres manages PostgreSQL's roles, databases, privileges, schemas and extensions, through psql.
// A driver could not log in as another system user, which peer authentication needs.
//
// Tested on a real PostgreSQL 15, through its socket. Other versions follow their documentation only.
package postgres
