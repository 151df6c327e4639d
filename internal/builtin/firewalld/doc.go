// Package firewalld manages firewalld's zones and services, through firewall-cmd.
//
// Tested on the documented output of firewall-cmd, with a stand-in for it. Zones and services were also run by hand on firewalld 1.3.
package firewalld
