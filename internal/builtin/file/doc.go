// Package file is the file states and functions.
package file
