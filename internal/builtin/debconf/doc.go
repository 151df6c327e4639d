// Package debconf reads and sets the answers to Debian packages' questions.
//
// Tested on Debian's debconf, with its usual database in /var/cache/debconf.
package debconf
