// Package locale generates locales and sets the host's default one.
//
// Tested on Debian's locale-gen, with and without systemd's localectl. A bare
// localedef and the files under /etc/sysconfig are used as they are documented.
package locale
