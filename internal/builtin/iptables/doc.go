// Package iptables reads and changes the Linux packet filter, for IPv4 and IPv6.
//
// Tested on iptables 1.8 with its nf_tables back end, for IPv4 and IPv6, in a network namespace.
package iptables
