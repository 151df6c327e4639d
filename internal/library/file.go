package library

import (
	_ "github.com/xssh/xssh/internal/states/file" // file.*
)
