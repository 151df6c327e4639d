package library

import (
	_ "github.com/xssh/xssh/internal/modules/match"
	_ "github.com/xssh/xssh/internal/modules/pillar"
)
