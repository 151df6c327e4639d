// Package mount manages a Linux host's mounts, swap and fstab.
//
// Tested on util-linux's mount with tmpfs and bind mounts. Block devices, blkid,
// network filesystems and swapon are used as they are documented, and were not run.
package mount
