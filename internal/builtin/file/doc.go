// Package file is the file states and functions.
//
// Tested on real ext4 and tmpfs, with writes that are killed or run out of space. A power cut is only simulated.
package file
