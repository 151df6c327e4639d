// Package mysql is the states for the users, databases and grants of MariaDB and MySQL.
//
// Tested on a real MariaDB 10.11, through its socket. MySQL 8 is tested only on
// its documented output, with a stand-in for the client.
package mysql

import (
	"errors"

	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/modules/mysql"
	"github.com/xssh/xssh/internal/state"
)

// failed is the answer when the server could not be read, which an earlier state of a dry run may mend.
func failed(env *module.Env, err error) (*state.Plan, error) {
	missing := errors.Is(err, mysql.ErrUnreachable) || errors.Is(err, mysql.ErrNoAccount)
	return state.PendingIf(env.Test && env.Unsettled && missing, err)
}
