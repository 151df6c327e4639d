package vaultapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

// ErrNotFound says that the server is sound, and has no secret at a path.
var ErrNotFound = errors.New("there is no such secret")

// Secret is what a path holds.
type Secret struct {
	Values   *data.Map
	Metadata *data.Map // nil in version 1
}

// mount is where an engine is, with a slash at the end.
type mount struct {
	path      string
	versioned bool
}

// CleanPath drops the slashes at a path's ends. It refuses steps by which a part of the path could undo the rest.
func CleanPath(path string) (string, error) {
	path = strings.Trim(path, "/")
	if slices.ContainsFunc(strings.Split(path, "/"), func(step string) bool { return step == "" || step == "." || step == ".." }) {
		return "", errors.New("the path cannot have an empty part, or . or .. as a part")
	}
	return path, nil
}

// Read returns the newest version of the secret at a clean path, which starts with the mount.
func (c *Client) Read(ctx context.Context, path string) (Secret, error) {
	m, err := c.mountOf(ctx, path)
	if err != nil {
		return Secret{}, err
	}
	if path+"/" == m.path {
		return Secret{}, ErrNotFound
	}
	answer, err := c.get(ctx, m.endpoint(path, "data"), "")
	if err != nil {
		return Secret{}, orNotFound(err)
	}
	found := Secret{Values: answer.Map("data")}
	if m.versioned {
		found = Secret{found.Values.Map("data"), found.Values.Map("metadata")}
	}
	if found.Values == nil {
		return found, errors.New("the answer holds no data")
	}
	return found, nil
}

// List returns the names below a clean path. Those of folders end with a slash.
func (c *Client) List(ctx context.Context, path string) ([]data.Value, error) {
	m, err := c.mountOf(ctx, path)
	if err != nil {
		return nil, err
	}
	answer, err := c.get(ctx, m.endpoint(path+"/", "metadata"), "list=true")
	if err != nil {
		return nil, orNotFound(err)
	}
	names, _ := data.Items(answer.Map("data").Get("keys"))
	return names, nil
}

// orNotFound takes only Vault's bare 404 for a missing secret. One with a reason is about the mount or the namespace.
func orNotFound(err error) error {
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusNotFound && refused.fromVault && len(refused.reasons) == 0 {
		return ErrNotFound
	}
	return err
}

// endpoint puts data or metadata after a versioned mount, in place of either if the path has one, as paths written for Salt may.
func (m mount) endpoint(path, kind string) string {
	if !m.versioned {
		return path
	}
	rest := strings.TrimPrefix(path, m.path)
	if first, after, more := strings.Cut(rest, "/"); more && (first == "data" || first == "metadata") {
		rest = after
	}
	return m.path + kind + "/" + rest
}

// mountOf asks once for each mount. Any token that may read a path may ask.
func (c *Client) mountOf(ctx context.Context, path string) (mount, error) {
	c.mountsMu.Lock()
	defer c.mountsMu.Unlock()
	if i := slices.IndexFunc(c.mounts, func(m mount) bool { return strings.HasPrefix(path+"/", m.path) }); i >= 0 {
		return c.mounts[i], nil
	}
	token, err := c.currentToken(ctx)
	if err != nil {
		return mount{}, err
	}
	answer, err := c.send(ctx, request{path: "sys/internal/ui/mounts/" + path, token: token})
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusNotFound {
		return mount{}, nil // a server from before versions
	} else if err != nil {
		return mount{}, err
	}
	described := answer.Map("data")
	// The answer leaves out a namespace that the path starts with.
	at := strings.Index("/"+path+"/", "/"+described.Text("path"))
	if at < 0 || described.Text("path") == "" {
		return mount{}, errors.New("the answer does not say where the engine is mounted")
	}
	m := mount{path: path[:at] + described.Text("path"), versioned: described.Map("options").Text("version") == "2"}
	c.mounts = append(c.mounts, m)
	return m, nil
}
