// Package pkgrepo edits apt's sources and the repository files of dnf and zypper: the pkgrepo states, and the pkg functions for them.
//
// Tested on the real apt, dnf and zypper.
// PPAs, Copr and key servers were not reached.
package pkgrepo
