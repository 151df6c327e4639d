// Package firewalld manages firewalld's zones and services, through firewall-cmd.
//
// Tested only on the documented output of firewall-cmd, with a stand-in for it.
package firewalld
