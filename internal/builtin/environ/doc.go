// Package environ reads and sets the environment variables of the run, which later commands inherit.
package environ
