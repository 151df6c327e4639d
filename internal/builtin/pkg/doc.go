// Package pkg installs, upgrades, holds and removes packages.
//
// Tested on the real apt, dnf 4, zypper and pacman. apk and dnf 5 are tested on
// transcripts. yum is taken to behave as dnf does.
package pkg
