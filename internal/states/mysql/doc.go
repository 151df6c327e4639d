// Package mysql is the states for the users, databases and grants of MariaDB and MySQL.
//
// Tested on a real MariaDB 10.11, through its socket. MySQL 8 is tested only on
// its documented output, with a stand-in for the client.
package mysql
