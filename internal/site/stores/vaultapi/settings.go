package vaultapi

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Settings is Salt's config key vault, in either of its layouts.
type Settings struct {
	server server
	auth   auth
}

type server struct {
	URL       string     `arg:"url"`
	Namespace string     `arg:"namespace"`
	Verify    data.Value `arg:"verify"`
	_         struct{}   `inert:"url_alts"`
}

type auth struct {
	Method   string     `arg:"method"`
	Token    string     `arg:"token"`
	RoleID   string     `arg:"role_id"`
	SecretID data.Value `arg:"secret_id"`
	Mount    string     `arg:"approle_mount"`
	// These are about the tokens that a master issues to minions, and their cache.
	_ struct{} `inert:"approle_name token_lifecycle ttl uses token_backend allow_minion_override"`
}

// Parse checks the setting, which may be nil, and reads nothing.
func Parse(setting data.Value) (Settings, error) {
	var top struct {
		URL       string     `arg:"url"`
		Namespace string     `arg:"namespace"`
		Verify    data.Value `arg:"verify"`
		Server    *data.Map  `arg:"server"`
		Auth      *data.Map  `arg:"auth"`
		_         struct{}   `inert:"cache client config_location config_source issue issue_params keys metadata policies role_name"`
	}
	var s Settings
	var given *data.Map
	if err := arg.Decode(&given, setting); err != nil {
		return s, fmt.Errorf("the setting vault %w", err)
	}
	bind := func(name string, into any, from *data.Map) error {
		if _, err := arg.Bind(into, arg.List{Keywords: from}); err != nil {
			return fmt.Errorf("in the setting %s, %w", name, err)
		}
		return nil
	}
	if err := bind("vault", &top, given); err != nil {
		return s, err
	}
	err := errors.Join(bind("vault:server", &s.server, top.Server), bind("vault:auth", &s.auth, top.Auth))
	// The older layout has these at the top, and there they win.
	s.server.URL, s.server.Namespace = cmp.Or(top.URL, s.server.URL), cmp.Or(top.Namespace, s.server.Namespace)
	if top.Verify != nil {
		s.server.Verify = top.Verify
	}
	return s, cmp.Or(err, s.auth.check())
}

func (a auth) check() error {
	_, wrapped := a.SecretID.(*data.Map)
	switch {
	case a.Method == "approle" && a.RoleID == "":
		return errors.New("vault:auth needs a role_id for the method approle")
	case a.Method == "approle" && wrapped:
		return errors.New("vault:auth:secret_id must be text; xssh does not unwrap one")
	case a.Method == "" && a.RoleID != "":
		return errors.New("vault:auth has a role_id, but lacks method: approle")
	case a.Method != "" && a.Method != "token" && a.Method != "approle" && !strings.HasPrefix(a.Method, "sdb://"):
		return fmt.Errorf("vault:auth:method must be token or approle, not %s", a.Method)
	}
	return nil
}

// variable reads VAULT_NAME, or OpenBao's BAO_NAME.
func variable(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("VAULT_"+name), os.Getenv("BAO_"+name)))
}

// InEnvironment reports whether the environment names a server.
func InEnvironment() bool { return variable("ADDR") != "" }

// address has no default, so that a token never goes to whatever listens on this machine.
func (s server) address() (*url.URL, error) {
	text := cmp.Or(s.URL, variable("ADDR"))
	if text == "" {
		return nil, errors.New("there is no address for vault: set vault:server:url in the config, or VAULT_ADDR")
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("the address of vault must be a URL such as https://vault.example.com:8200")
	}
	return address, nil
}

// token is the config's, or else the one that the vault program would use.
func (a auth) token() (string, error) {
	token := cmp.Or(strings.TrimSpace(a.Token), variable("TOKEN"))
	if token == "" {
		saved, _ := textenc.ReadFile(hostfs.Expand("~/.vault-token")) // the error below says what to do
		token = strings.TrimSpace(saved)
	}
	if token == "" {
		return "", errors.New("there is no token for vault: set vault:auth in the config or VAULT_TOKEN, or run vault login")
	}
	return token, nil
}

func (s server) tlsConfig() (*tls.Config, error) {
	config := new(tls.Config)
	if certificate := variable("CLIENT_CERT"); certificate != "" {
		pair, err := tls.LoadX509KeyPair(certificate, variable("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("VAULT_CLIENT_CERT and VAULT_CLIENT_KEY: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	skip, _ := strconv.ParseBool(variable("SKIP_VERIFY"))
	if config.InsecureSkipVerify = s.Verify == false || s.Verify == nil && skip; config.InsecureSkipVerify {
		return config, nil
	}
	authority, _ := s.Verify.(string)
	if authority == "" || authority == "default" {
		authority = cmp.Or(variable("CACERT"), variable("CAPATH"))
	}
	if authority == "" {
		return config, nil
	}
	certificates, err := readCertificates(authority)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA of vault: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(certificates)) {
		return nil, fmt.Errorf("the CA of vault, %.100s, holds no certificate in PEM form", authority)
	}
	return config, nil
}

// readCertificates takes PEM text, a file of it, or a folder of such files.
func readCertificates(authority string) (string, error) {
	if strings.Contains(authority, "-----BEGIN ") {
		return authority, nil
	}
	path := hostfs.Expand(authority)
	if !hostfs.IsDir(path) {
		return textenc.ReadFile(path)
	}
	entries, err := os.ReadDir(path)
	var all strings.Builder
	for _, entry := range entries {
		text, _ := textenc.ReadFile(filepath.Join(path, entry.Name())) // it may be a folder
		all.WriteString(text + "\n")
	}
	return all.String(), err
}
