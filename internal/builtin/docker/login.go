package docker

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
)

const dockerHub = "https://index.docker.io/v1/"

// logins is what docker login has stored for this user.
type logins struct {
	Auths       map[string]struct{ Auth, IdentityToken string }
	CredsStore  string
	CredHelpers map[string]string
}

func readLogins() (l logins, err error) {
	home, _ := os.UserHomeDir()
	path := filepath.Join(cmp.Or(os.Getenv("DOCKER_CONFIG"), home+"/.docker"), "config.json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err == nil && json.Unmarshal(text, &l) != nil {
		err = fmt.Errorf("%s is not JSON as docker login writes it", path)
	}
	return l, err
}

// registryOf returns the server that an image comes from.
func registryOf(image string) string {
	host, _, found := strings.Cut(image, "/")
	if !found || !strings.ContainsAny(host, ".:") && host != "localhost" {
		return dockerHub
	}
	return serverOf(host)
}

// serverOf spells a server in one way, be it written as a host or as a URL.
func serverOf(address string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://"), "/")
	if host == "docker.io" || host == "index.docker.io" {
		return dockerHub
	}
	return host
}

// at returns the login for a server as the API takes it, or nil.
func (l logins) at(ctx context.Context, server string) (*data.Map, error) {
	if helper := cmp.Or(l.CredHelpers[server], l.CredsStore); helper != "" {
		program := "docker-credential-" + helper
		out, err := shell.Command{Argv: []string{program, "get"}, Stdin: strings.NewReader(server)}.Output(ctx)
		var stored struct{ Username, Secret string }
		switch {
		case err != nil && strings.Contains(out, "credentials not found"):
		case err != nil:
			return nil, err
		case json.Unmarshal([]byte(out), &stored) != nil:
			return nil, fmt.Errorf("%s did not print JSON", program)
		case stored.Username == "<token>":
			return data.NewMap("serveraddress", server, "identitytoken", stored.Secret), nil
		case stored.Secret != "":
			return data.NewMap("serveraddress", server, "username", stored.Username, "password", stored.Secret), nil
		}
	}
	for address, stored := range l.Auths {
		if serverOf(address) == server && stored.Auth+stored.IdentityToken != "" {
			plain, _ := base64.StdEncoding.DecodeString(stored.Auth)
			user, password, _ := strings.Cut(string(plain), ":")
			return data.NewMap("serveraddress", server, "username", user, "password", password, "identitytoken", stored.IdentityToken), nil
		}
	}
	return nil, nil
}

func headerOf(name string, value *data.Map) http.Header {
	header := http.Header{}
	if value.Len() > 0 {
		header.Set(name, base64.URLEncoding.EncodeToString([]byte(toJSON(value))))
	}
	return header
}

// loginHeader has the login for an image's registry, and no other.
func loginHeader(ctx context.Context, image string) (http.Header, error) {
	l, err := readLogins()
	if err != nil {
		return nil, err
	}
	login, err := l.at(ctx, registryOf(image))
	return headerOf("X-Registry-Auth", login), err
}

// allLoginsHeader is for a build, which may pull from any registry.
func allLoginsHeader(ctx context.Context) (http.Header, error) {
	l, err := readLogins()
	all := new(data.Map)
	add := func(address string) {
		// A store that is locked must not stop a build that does not need it.
		if login, _ := l.at(ctx, serverOf(address)); login != nil {
			all.Set(serverOf(address), login)
		}
	}
	for address := range l.Auths {
		add(address)
	}
	for address := range l.CredHelpers {
		add(address)
	}
	return headerOf("X-Registry-Config", all), err
}
