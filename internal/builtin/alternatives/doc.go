// Package alternatives chooses among programs of one name, through update-alternatives.
//
// Tested on Debian's update-alternatives, and on the documented output of Red Hat's alternatives.
package alternatives
