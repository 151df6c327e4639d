package library

// The states for a host's settings and for the tools that it runs, with the functions under them.
import (
	_ "github.com/xssh/xssh/internal/states/alternatives"
	_ "github.com/xssh/xssh/internal/states/debconf"
	_ "github.com/xssh/xssh/internal/states/firewalld"
	_ "github.com/xssh/xssh/internal/states/gem"
	_ "github.com/xssh/xssh/internal/states/git"
	_ "github.com/xssh/xssh/internal/states/iptables"
	_ "github.com/xssh/xssh/internal/states/kmod"
	_ "github.com/xssh/xssh/internal/states/locale"
	_ "github.com/xssh/xssh/internal/states/mount"
	_ "github.com/xssh/xssh/internal/states/npm"
	_ "github.com/xssh/xssh/internal/states/pip"
	_ "github.com/xssh/xssh/internal/states/sysctl"
	_ "github.com/xssh/xssh/internal/states/timezone"
	_ "github.com/xssh/xssh/internal/states/virtualenv"
)
