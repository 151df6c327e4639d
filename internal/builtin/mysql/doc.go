// Package mysql manages the users, databases and grants of MariaDB and MySQL, through the mariadb or mysql client.
// A driver would be linked into the runner of every host, with a database or without.
//
// Tested on a real MariaDB 10.11, through its socket. MySQL 8 is tested only on
// its documented output, with a stand-in for the client.
package mysql
