// Package aliases edits the mail aliases file: the alias states and the aliases functions.
package aliases
