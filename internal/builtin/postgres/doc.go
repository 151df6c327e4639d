// Package postgres manages PostgreSQL's roles, databases, privileges, schemas and extensions, through psql.
// A driver could not log in as another system user, which peer authentication needs.
// Clusters are managed by Debian's pg_createcluster and its kin.
//
// Tested on a real PostgreSQL 15, through its socket. Other versions follow their documentation only.
package postgres
