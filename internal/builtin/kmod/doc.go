// Package kmod loads and unloads Linux kernel modules.
//
// Tested only on the documented formats of /proc/modules and the module indexes,
// with stand-ins for modprobe and rmmod.
package kmod
