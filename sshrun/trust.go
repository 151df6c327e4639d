package sshrun

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/ssh/hostkeys"
	"github.com/xssh/xssh/internal/ssh/sshconfig"
	"github.com/xssh/xssh/internal/ssh/sshkey"
)

// ErrHostKey matches the error for a host whose key is unknown, changed or revoked.
var ErrHostKey = errors.New("host key verification failed")

// trust is how to check one host's key.
type trust struct {
	host, name     string // as a certificate and as known_hosts spell it
	files          []string
	command        keyCommand
	recordIn       string
	hashNames      bool
	revokedFiles   []string
	unchecked      bool
	acceptNew      bool
	acceptChanged  bool
	algorithms     []string
	orderIsChosen  bool
	caAlgorithms   []string
	leastRSAKeyLen int
}

func (o *options) trust(policy HostKeyPolicy, host string, port int) trust {
	strict := o.choice("stricthostkeychecking", "ask", "yes", "accept-new", "no", "off")
	userFiles := o.paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
	t := trust{
		host: o.HostKeyAlias(host), name: o.HostKeyAlias(host),
		files:          slices.Concat(userFiles, o.paths("globalknownhostsfile", "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")),
		command:        o.keyCommand(),
		hashNames:      o.flag("hashknownhosts", false),
		revokedFiles:   o.paths("revokedhostkeys"),
		acceptChanged:  strict == "no" || strict == "off",
		algorithms:     o.algorithms("hostkeyalgorithms", keyAlgorithms, ssh.InsecureAlgorithms().HostKeys),
		orderIsChosen:  !strings.ContainsAny(o.Text("hostkeyalgorithms", "+")[:1], "+-"),
		caAlgorithms:   o.algorithms("casignaturealgorithms", append(slices.Clip(keyAlgorithms), ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256), []string{ssh.KeyAlgoRSA}),
		leastRSAKeyLen: o.number("requiredrsasize", 1024),
	}
	t.acceptNew = t.acceptChanged || strict == "accept-new" || policy == AcceptNewHostKey
	_, proxied := o.Lookup("proxycommand")
	_, jumps := o.Lookup("proxyjump")
	loopback := !proxied && !jumps && (host == "localhost" || net.ParseIP(host).IsLoopback())
	t.unchecked = o.flag("nohostauthenticationforlocalhost", false) && loopback || policy == IgnoreHostKeys
	if _, aliased := o.Lookup("hostkeyalias"); !aliased && port != 22 {
		t.name = fmt.Sprintf("[%s]:%d", host, port)
	}
	if len(userFiles) > 0 && userFiles[0] != os.DevNull {
		t.recordIn = userFiles[0]
	}
	return t
}

// hostCheck checks the key of one connection.
type hostCheck struct {
	trust
	dialer *Dialer
	known  []hostkeys.Entry
	// portless holds the entries for the bare name, which ssh also accepts for any port.
	portless   []hostkeys.Entry
	askCommand func(ssh.PublicKey) ([]hostkeys.Entry, error)
	accepted   ssh.PublicKey
	changed    bool // the key differs from the known one, and the options let that pass
}

type knownHostsKey string

func (d *Dialer) knownHosts(path string) (*hostkeys.File, error) {
	return memo.Get(&d.cache, knownHostsKey(path), func() (*hostkeys.File, error) { return hostkeys.Load(path) })
}

func (d *Dialer) newHostCheck(ctx context.Context, t trust) (*hostCheck, error) {
	c := &hostCheck{trust: t, dialer: d}
	c.askCommand = func(key ssh.PublicKey) ([]hostkeys.Entry, error) { return t.command.lookup(ctx, t.name, key) }
	if t.unchecked {
		return c, nil
	}
	known, err := c.lookup(t.name)
	if err == nil && t.name != t.host {
		c.portless, err = c.lookup(t.host)
	}
	printed, commandErr := c.askCommand(nil)
	if err = errors.Join(err, commandErr); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrHostKey, err)
	}
	c.known = append(known, printed...)
	return c, nil
}

func (c *hostCheck) lookup(name string) ([]hostkeys.Entry, error) {
	var entries []hostkeys.Entry
	for _, path := range c.files {
		file, err := c.dialer.knownHosts(path)
		if err != nil {
			return nil, err
		}
		entries = append(entries, file.Lookup(name)...)
	}
	return entries, nil
}

// preferredAlgorithms puts first what can be verified, since a host shows only one of its keys.
func (c *hostCheck) preferredAlgorithms() []string {
	if c.orderIsChosen {
		return c.algorithms
	}
	rank := func(algorithm string) int {
		certified := strings.HasSuffix(algorithm, certificateSuffix)
		verifies := func(e hostkeys.Entry) bool {
			return e.Marker == hostkeys.Authority && certified || e.Marker == "" && slices.Contains(algorithmsFor(e.Key.Type()), algorithm)
		}
		switch {
		case certified && (slices.ContainsFunc(c.known, verifies) || slices.ContainsFunc(c.portless, verifies)):
			return 0
		case slices.ContainsFunc(c.known, verifies):
			return 1
		case slices.ContainsFunc(c.portless, verifies):
			return 2
		}
		return 3
	}
	return slices.SortedStableFunc(slices.Values(c.algorithms), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

func (c *hostCheck) callback(_ string, _ net.Addr, key ssh.PublicKey) error {
	if c.accepted != nil {
		if !sameKey(plainKey(c.accepted), plainKey(key)) {
			return fmt.Errorf("%w: the key of %s changed during the connection", ErrHostKey, c.name)
		}
		return nil
	}
	if !c.unchecked {
		if err := c.verify(key); err != nil {
			return fmt.Errorf("%w: %w", ErrHostKey, err)
		}
	}
	c.accepted = key
	return nil
}

func (c *hostCheck) verify(shown ssh.PublicKey) error {
	printed, err := c.askCommand(shown)
	if err != nil {
		return err
	}
	c.known = append(c.known, printed...)
	key := plainKey(shown)
	what := fmt.Sprintf("the key of %s (%s %s)", c.name, key.Type(), ssh.FingerprintSHA256(key))
	if err := c.checkUsable(key); err != nil {
		return fmt.Errorf("%s %w", what, err)
	}
	if certificate, ok := shown.(*ssh.Certificate); ok {
		if err := c.checkUsable(certificate.SignatureKey); err != nil {
			return fmt.Errorf("the authority that signed %s %w", what, err)
		}
		if find(slices.Concat(c.known, c.portless), hostkeys.Authority, certificate.SignatureKey) != nil {
			err := c.checkCertificate(certificate)
			if err == nil {
				return nil
			}
			if find(c.known, "", key) == nil && !c.acceptChanged {
				return fmt.Errorf("the certificate for %s is not valid: %w", what, err)
			}
		}
	}
	if find(c.known, "", key) != nil {
		return nil
	}
	return c.admit(key, what)
}

// admit decides on a key that was not listed when the connection began.
func (c *hostCheck) admit(key ssh.PublicKey, what string) error {
	// Two hosts of one name must not both pass as new.
	c.dialer.recording.Lock()
	defer c.dialer.recording.Unlock()
	known, err := c.lookup(c.name)
	if err != nil || find(known, "", key) != nil {
		return err
	}
	switch other := find(slices.Concat(c.known, known), "", nil); {
	case other != nil && c.acceptChanged:
		c.changed = true
		c.dialer.warnOnce(fmt.Sprintf("%s differs from the one at %s; no password is sent and nothing is forwarded", what, other.Pos))
	case other != nil:
		return fmt.Errorf("%s has changed from the one at %s; if that is expected, remove that line", what, other.Pos)
	case find(c.portless, "", key) != nil:
	case !c.acceptNew:
		return fmt.Errorf("%s is unknown; add it to known_hosts, or accept it with -i", what)
	default:
		c.record(key)
	}
	return nil
}

func (c *hostCheck) record(key ssh.PublicKey) {
	if c.recordIn == "" {
		return
	}
	file, err := c.dialer.knownHosts(c.recordIn)
	if err == nil {
		err = file.Add(c.name, key, c.hashNames)
	}
	if err != nil {
		c.dialer.warnOnce(fmt.Sprintf("cannot record a new host key: %v", err))
	}
}

func (c *hostCheck) checkCertificate(certificate *ssh.Certificate) error {
	if certificate.CertType != ssh.HostCert {
		return errors.New("it is a user's certificate")
	}
	if !slices.Contains(c.caAlgorithms, certificate.Signature.Format) {
		return fmt.Errorf("it is signed with %s, which CASignatureAlgorithms does not allow", certificate.Signature.Format)
	}
	// x/crypto takes a principal with a wildcard for a plain name.
	principal := c.host
	if i := slices.IndexFunc(certificate.ValidPrincipals, func(pattern string) bool { return sshconfig.Match(pattern, c.host) }); i >= 0 {
		principal = certificate.ValidPrincipals[i]
	}
	return new(ssh.CertChecker).CheckCert(principal, certificate)
}

type revokedKey string

func (c *hostCheck) checkUsable(key ssh.PublicKey) error {
	if entry := find(slices.Concat(c.known, c.portless), hostkeys.Revoked, key); entry != nil {
		return fmt.Errorf("is revoked at %s", entry.Pos)
	}
	for _, path := range c.revokedFiles {
		revoked, err := memo.Get(&c.dialer.cache, revokedKey(path), func() ([]ssh.PublicKey, error) { return sshkey.ReadPublic(path) })
		if err != nil {
			return fmt.Errorf("cannot be checked against RevokedHostKeys: %w", err)
		}
		if slices.ContainsFunc(revoked, func(other ssh.PublicKey) bool { return sameKey(plainKey(other), key) }) {
			return fmt.Errorf("is revoked in %s", path)
		}
	}
	if wrapped, ok := key.(ssh.CryptoPublicKey); ok {
		if public, ok := wrapped.CryptoPublicKey().(*rsa.PublicKey); ok && public.N.BitLen() < c.leastRSAKeyLen {
			return fmt.Errorf("is shorter than the %d bits of RequiredRSASize", c.leastRSAKeyLen)
		}
	}
	return nil
}

// find returns the first entry with that marker and, unless it is nil, that key.
func find(entries []hostkeys.Entry, marker string, key ssh.PublicKey) *hostkeys.Entry {
	for i, e := range entries {
		if e.Marker == marker && (key == nil || sameKey(plainKey(e.Key), key)) {
			return &entries[i]
		}
	}
	return nil
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

func plainKey(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}
