// Package pkgrepo edits apt's sources and the repository files of dnf and zypper: the pkgrepo states, and the pkg functions for them.
//
// Tested on the real apt, and for the other managers only on their documented files.
// PPAs, Copr and key servers were not reached.
package pkgrepo
