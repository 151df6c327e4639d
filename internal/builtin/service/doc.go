// Package service starts, stops, enables and masks services, under systemd, OpenRC and SysV init.
//
// Tested on the real systemd, both running and not, OpenRC and update-rc.d. chkconfig is tested only on its documented output.
package service
