// Package cmd runs users' commands and scripts: the cmd states and functions, on which unless and onlyif are built.
package cmd
