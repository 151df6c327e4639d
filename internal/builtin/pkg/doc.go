// Package pkg installs, upgrades, holds and removes packages.
//
// Tested on the real apt. dnf, zypper and pacman are tested on transcripts of the real
// programs, and apk only on its documented output. yum is taken to behave as dnf does.
package pkg
