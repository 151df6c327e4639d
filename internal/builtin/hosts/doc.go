// Package hosts edits the hosts file in the layout that Salt gives it: the host states and the hosts functions.
package hosts
