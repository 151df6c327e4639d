// Package vaultapi reads the key-value engines of Vault and OpenBao over HTTP.
//
// It makes three kinds of request. HashiCorp's own client would bring a dozen modules for them.
package vaultapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/salt/secret"
)

const (
	defaultRetries = 4
	firstWait      = 200 * time.Millisecond
	longestWait    = 30 * time.Second
	mostAtOnce     = 16
	largestAnswer  = 32 << 20
)

// Client is safe for concurrent use.
type Client struct {
	address   *url.URL
	namespace string
	auth      auth
	secrets   *secret.Set
	web       *http.Client
	retries   int
	turns     chan struct{}
	// down is why the server is given up, so that a thousand hosts do not each wait for it.
	down atomic.Pointer[error]

	loginMu  sync.Mutex
	token    string
	renewAt  time.Time // zero if the token is not xssh's to replace
	loginErr error

	mountsMu sync.Mutex
	mounts   []mount
}

// New connects to nothing yet. It adds the credentials to secrets. timeout is for each request.
func New(s Settings, timeout time.Duration, secrets *secret.Set) (*Client, error) {
	c := &Client{
		namespace: cmp.Or(s.server.Namespace, variable("NAMESPACE")), auth: s.auth, secrets: secrets,
		retries: defaultRetries, turns: make(chan struct{}, mostAtOnce),
	}
	var err error
	if c.address, err = s.server.address(); err != nil {
		return nil, err
	}
	if text := variable("MAX_RETRIES"); text != "" {
		if c.retries, err = strconv.Atoi(text); err != nil || c.retries < 0 {
			return nil, errors.New("VAULT_MAX_RETRIES must be a number from 0 up")
		}
	}
	if s.auth.Method != "approle" {
		if c.token, err = s.auth.token(); err != nil {
			return nil, err
		}
	}
	secrets.Add(c.token)
	secrets.AddAll(s.auth.SecretID)
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: mostAtOnce, IdleConnTimeout: 10 * time.Second}
	if transport.TLSClientConfig, err = s.server.tlsConfig(); err != nil {
		return nil, err
	}
	c.web = &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: followStandby}
	return c, nil
}

var errRedirect = errors.New("only one redirect is followed, and none from https to http")

// followStandby lets a standby server name the active one.
func followStandby(next *http.Request, via []*http.Request) error {
	if len(via) > 1 || via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errRedirect
	}
	return nil
}

// currentToken logs in on first use, and again before that token expires.
func (c *Client) currentToken(ctx context.Context) (string, error) {
	c.loginMu.Lock()
	defer c.loginMu.Unlock()
	// A refusal is not repeated, since a few of them lock the role out.
	if c.loginErr != nil || c.token != "" && (c.renewAt.IsZero() || time.Now().Before(c.renewAt)) {
		return c.token, c.loginErr
	}
	credentials := data.NewMap("role_id", c.auth.RoleID)
	if data.Truth(c.auth.SecretID) {
		credentials.Set("secret_id", strings.TrimSpace(data.Str(c.auth.SecretID)))
	}
	body, err := jsonio.Dump(credentials, jsonio.Style{})
	if err != nil {
		return "", err
	}
	answer, err := c.send(ctx, request{path: "auth/" + strings.Trim(cmp.Or(c.auth.Mount, "approle"), "/") + "/login", body: body})
	if c.token = answer.Map("auth").Text("client_token"); c.token == "" {
		err = fmt.Errorf("cannot log in with the AppRole: %w", cmp.Or(err, errors.New("the answer holds no token")))
		if ctx.Err() == nil {
			c.loginErr = err
		}
		return "", err
	}
	c.secrets.Add(c.token)
	c.renewAt = time.Time{}
	if seconds, _ := answer.Map("auth").Get("lease_duration").(int64); seconds > 0 {
		c.renewAt = time.Now().Add(time.Duration(seconds) * time.Second * 2 / 3)
	}
	return c.token, nil
}

func (c *Client) get(ctx context.Context, path, query string) (*data.Map, error) {
	token, err := c.currentToken(ctx)
	if err != nil {
		return nil, err
	}
	return c.send(ctx, request{path: path, query: query, token: token})
}

// request is a POST if it has a body, and otherwise a GET.
type request struct{ path, query, token, body string }

// refusal is an answer with a status other than 200.
type refusal struct {
	status     int
	reasons    []string
	fromVault  bool // and not from a proxy, or another server
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("the server answered %d %s", r.status, http.StatusText(r.status))
	if len(r.reasons) > 0 {
		text += fmt.Sprintf(": %.300s", strings.Join(strings.Fields(strings.Join(r.reasons, "; ")), " "))
	}
	return text
}

// send retries what Vault's API documentation says may pass, after waits that double and are partly random.
func (c *Client) send(ctx context.Context, r request) (*data.Map, error) {
	select {
	case c.turns <- struct{}{}:
		defer func() { <-c.turns }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for tries, wait := 0, firstWait; ; tries, wait = tries+1, min(2*wait, longestWait) {
		if down := c.down.Load(); down != nil {
			return nil, *down
		}
		answer, err := c.sendOnce(ctx, r)
		if err == nil || ctx.Err() != nil {
			return answer, err
		}
		pause := wait + rand.N(wait/2)
		mayPass, wholeServer := classify(err)
		if !mayPass || tries >= c.retries {
			if wholeServer {
				c.down.Store(&err)
			}
			return nil, err
		}
		if refused, ok := errors.AsType[*refusal](err); ok {
			pause = max(pause, min(refused.retryAfter, longestWait))
		}
		if clock.Sleep(ctx, pause) != nil {
			return nil, err
		}
	}
}

// classify says whether a failure may pass, and whether it concerns the whole server and not just one path.
func classify(err error) (mayPass, wholeServer bool) {
	if refused, ok := errors.AsType[*refusal](err); ok {
		status := refused.status
		return status == http.StatusPreconditionFailed || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented,
			status == http.StatusServiceUnavailable
	}
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return errors.Is(err, io.ErrUnexpectedEOF), false
	}
	lasting := failed.Timeout() || errors.Is(err, errRedirect) || errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(*tls.CertificateVerificationError))
	return !lasting, true
}

// unreachable leaves out the URL, whose path may be that of another host's secret.
type unreachable struct {
	host  string
	cause *url.Error
}

func (u unreachable) Error() string {
	if u.cause.Timeout() {
		return u.host + " gave no answer in time (the limit is source_timeout)"
	}
	return fmt.Sprintf("cannot reach %s: %v", u.host, u.cause.Err)
}

func (u unreachable) Unwrap() error { return u.cause }

func (c *Client) sendOnce(ctx context.Context, r request) (*data.Map, error) {
	address, method := *c.address, http.MethodGet
	address.Path, address.RawPath, address.RawQuery = strings.TrimRight(address.Path, "/")+"/v1/"+r.path, "", r.query
	if r.body != "" {
		method = http.MethodPost
	}
	outgoing, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{"X-Vault-Token": r.token, "X-Vault-Namespace": c.namespace, "X-Vault-Request": "true"} {
		if value != "" {
			outgoing.Header.Set(name, value)
		}
	}
	response, err := c.web.Do(outgoing)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, unreachable{address.Host, failed}
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return readAnswer(response)
}

func readAnswer(response *http.Response) (*data.Map, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer+1))
	if err != nil {
		return nil, err
	}
	if len(body) > largestAnswer {
		return nil, fmt.Errorf("the answer is larger than %d MiB", largestAnswer>>20)
	}
	parsed, _ := jsonio.Load("", string(body)) // its error may quote a secret
	answer, _ := parsed.(*data.Map)
	if response.StatusCode == http.StatusOK {
		if answer == nil {
			return nil, errors.New("the answer is not Vault's JSON")
		}
		return answer, nil
	}
	refused := &refusal{status: response.StatusCode, fromVault: answer.Has("errors") || answer.Has("data")}
	for _, key := range []string{"errors", "warnings"} {
		reasons, _ := data.Items(answer.Get(key))
		for _, reason := range reasons {
			refused.reasons = append(refused.reasons, data.Str(reason))
		}
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		refused.retryAfter = time.Duration(seconds) * time.Second
	}
	return nil, refused
}
