package library

import (
	_ "github.com/xssh/xssh/internal/modules/config"
	_ "github.com/xssh/xssh/internal/modules/http"
	_ "github.com/xssh/xssh/internal/modules/mine"
	_ "github.com/xssh/xssh/internal/modules/network"
	_ "github.com/xssh/xssh/internal/modules/status"
	_ "github.com/xssh/xssh/internal/modules/sys"
	_ "github.com/xssh/xssh/internal/states/grains"
	_ "github.com/xssh/xssh/internal/states/saltutil"
)
