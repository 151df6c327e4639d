// Package user changes the accounts of a Linux machine: the user and group states, and the user, group and shadow functions.
//
// It uses shadow-utils where they are installed. BusyBox has no tool that changes
// an existing account, so elsewhere it edits the account files itself.
//
// Tested on the real shadow-utils, and on a BusyBox host. The chage of shadow 4.20 is tested by a stand-in.
package user
