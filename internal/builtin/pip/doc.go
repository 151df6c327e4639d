// Package pip installs and removes Python packages, and has the virtualenv functions.
//
// Tested on Debian's pip 23, with local wheels and a small index on loopback, in virtual environments.
package pip
