package library

// The states that run commands and functions, and those for testing.
import (
	_ "github.com/xssh/xssh/internal/modules/test"
	_ "github.com/xssh/xssh/internal/states/cmd"
	_ "github.com/xssh/xssh/internal/states/environ"
	_ "github.com/xssh/xssh/internal/states/module"
	_ "github.com/xssh/xssh/internal/states/test"
)
