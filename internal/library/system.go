package library

// The states for accounts, packages, services and their like, with the functions under them.
import (
	_ "github.com/xssh/xssh/internal/states/aliases"
	_ "github.com/xssh/xssh/internal/states/cron"
	_ "github.com/xssh/xssh/internal/states/hosts"
	_ "github.com/xssh/xssh/internal/states/pkg"
	_ "github.com/xssh/xssh/internal/states/pkgrepo"
	_ "github.com/xssh/xssh/internal/states/service"
	_ "github.com/xssh/xssh/internal/states/ssh"
	_ "github.com/xssh/xssh/internal/states/user"
)
