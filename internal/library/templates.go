package library

import (
	_ "github.com/xssh/xssh/internal/modules/defaults"
	_ "github.com/xssh/xssh/internal/modules/hashutil"
	_ "github.com/xssh/xssh/internal/modules/log"
	_ "github.com/xssh/xssh/internal/modules/probe"
	_ "github.com/xssh/xssh/internal/modules/random"
	_ "github.com/xssh/xssh/internal/modules/roots"
	_ "github.com/xssh/xssh/internal/modules/slsutil"
	_ "github.com/xssh/xssh/internal/states/stateconf"
)
