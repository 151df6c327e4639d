// Package service starts, stops, enables and masks services, under systemd, OpenRC and SysV init.
//
// Tested on the real systemd. OpenRC and chkconfig are tested only on their documented output.
package service
