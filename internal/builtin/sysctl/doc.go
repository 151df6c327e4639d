// Package sysctl reads and sets the parameters of a Linux kernel.
//
// Tested on a folder that stands for /proc/sys, and on a real kernel with the parameters of a network namespace.
package sysctl
