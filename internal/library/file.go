package library

import (
	_ "github.com/xssh/xssh/internal/modules/cpfetch" // the cp.* functions that write
	_ "github.com/xssh/xssh/internal/modules/file"    // file.* functions
	_ "github.com/xssh/xssh/internal/states/archive"  // archive.extracted
	_ "github.com/xssh/xssh/internal/states/file"     // file.*
	_ "github.com/xssh/xssh/internal/states/ini"      // ini.*
)
