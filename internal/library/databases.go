package library

// The states for database servers and certificates, with the functions under them.
import (
	_ "github.com/xssh/xssh/internal/states/mysql"
	_ "github.com/xssh/xssh/internal/states/postgres"
	_ "github.com/xssh/xssh/internal/states/x509"
)
