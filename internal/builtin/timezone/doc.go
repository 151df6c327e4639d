// Package timezone reads and sets the host's time zone and hardware clock.
//
// Tested on Debian, with and without systemd. The hardware clock was tested only
// without systemd, and /etc/sysconfig/clock is edited from its documented format.
package timezone
