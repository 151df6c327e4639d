// Package test is the states and functions that touch nothing, for trying out a connection, a command line or a tree.
package test
