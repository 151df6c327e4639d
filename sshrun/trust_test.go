package sshrun

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/xssh/xssh/internal/test/sshtest"
)

func TestHostKeys(t *testing.T) {
	plain, other, authority := sshtest.NewKey(), sshtest.NewKey(), sshtest.NewKey()
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	second, _ := ssh.NewSignerFromKey(private)
	text := func(key ssh.Signer) string { return string(ssh.MarshalAuthorizedKey(key.PublicKey())) }

	for name, c := range map[string]struct {
		known, option string
		policy        HostKeyPolicy
		certifiedAs   string
		want, added   string
	}{
		"unknown":                  {want: "is unknown"},
		"known":                    {known: "NAME KEY"},
		"known by a later type":    {known: "NAME SECOND"},
		"hashed":                   {known: "HASHED KEY"},
		"pattern":                  {known: "[127.0.0.*]:* KEY"},
		"negated pattern":          {known: "[127.0.0.*]:*,!NAME KEY", want: "is unknown"},
		"without the port":         {known: "127.0.0.1 SECOND"},
		"after bad lines":          {known: "junk\nNAME ssh-ed25519 !!\r\n@odd NAME OTHERNAME KEY"},
		"from a command":           {option: "KnownHostsCommand=echo %H %t %K"},
		"changed from a command's": {option: "KnownHostsCommand=echo %H OTHER", policy: AcceptNewHostKey, want: "has changed"},
		"failing command":          {known: "NAME KEY", option: "KnownHostsCommand=false", want: "KnownHostsCommand failed"},
		"alias":                    {known: "web KEY", option: "HostKeyAlias=web"},
		"changed":                  {known: "\nNAME OTHER", want: "has changed from the one at HOME/.ssh/known_hosts:2"},
		"changed, with -i":         {known: "NAME OTHER", policy: AcceptNewHostKey, want: "has changed"},
		"changed, accept-new":      {known: "NAME OTHER", option: "StrictHostKeyChecking=accept-new", want: "has changed"},
		"changed, not strict":      {known: "NAME OTHER", option: "StrictHostKeyChecking=no"},
		"changed, ignored":         {known: "NAME OTHER", policy: IgnoreHostKeys},
		"new, with -i":             {known: "# no newline", policy: AcceptNewHostKey, added: "\nNAME KEY"},
		"new, accept-new":          {option: "StrictHostKeyChecking=accept-new", added: "NAME KEY"},
		"new, ignored":             {policy: IgnoreHostKeys},
		"new, nowhere to keep":     {policy: AcceptNewHostKey, option: "UserKnownHostsFile=/dev/null"},
		"revoked":                  {known: "NAME KEY@revoked * KEY", option: "StrictHostKeyChecking=no", want: "is revoked at"},
		"on a revocation list":     {known: "NAME KEY", option: "RevokedHostKeys=~/revoked", want: "is revoked in"},
		"no revocation list":       {known: "NAME KEY", option: "RevokedHostKeys=~/missing", want: "cannot be checked"},
		"certified":                {known: "@cert-authority * CA", certifiedAs: "127.0.0.1"},
		"certified by a pattern":   {known: "@cert-authority * CA", option: "HostKeyAlias=web.lab.test", certifiedAs: "*.lab.test"},
		"outside the pattern":      {known: "@cert-authority * CA", option: "HostKeyAlias=web.test", certifiedAs: "*.lab.test", want: "is not valid"},
		"alias in capitals":        {known: "@cert-authority * CA", option: "HostKeyAlias=Web", certifiedAs: "web"},
		"certified as another":     {known: "@cert-authority * CA", certifiedAs: "db", policy: AcceptNewHostKey, want: "is not valid"},
		"another authority":        {known: "@cert-authority * OTHER", certifiedAs: "127.0.0.1", want: "is unknown"},
		"authority elsewhere":      {known: "@cert-authority *.example CA", certifiedAs: "127.0.0.1", want: "is unknown"},
		"revoked authority":        {known: "@cert-authority * CA@revoked * CA", certifiedAs: "127.0.0.1", want: "the authority that signed"},
		"certified and listed":     {known: "@cert-authority * OTHERNAME KEY", certifiedAs: "127.0.0.1"},
		"authority as own key":     {known: "@cert-authority * KEY", want: "is unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			keys := []ssh.Signer{plain, second}
			if c.certifiedAs != "" {
				certified, err := ssh.NewCertSigner(b.certify(plain.PublicKey(), authority, ssh.HostCert, c.certifiedAs), plain)
				b.must(err)
				keys = append(keys, certified)
			}
			server, host := b.stranger(sshtest.Options{HostKeys: keys})
			address := fmt.Sprintf("[127.0.0.1]:%d", server.Port)
			fill := strings.NewReplacer("NAME", address, "HASHED", knownhosts.HashHostname(address), "HOME", b.home,
				"KEY", text(plain), "SECOND", text(second), "OTHER", text(other), "CA", text(authority)).Replace
			b.write(".ssh/known_hosts", fill(c.known))
			b.write("revoked", text(plain))
			host.HostKeys, host.Options = c.policy, []string{fill(cmp.Or(c.option, "BatchMode=yes"))}
			for range 2 {
				if c.want == "" {
					b.reaches(host)
				} else {
					b.equal(true, b.fails(host, fill(c.want)).is(ErrHostKey))
				}
			}
			b.equal(fill(c.known+c.added), b.read(".ssh/known_hosts"))
		})
	}
}

func TestNoPasswordGoesToAChangedKey(t *testing.T) {
	b := newBench(t)
	server, host := b.stranger(sshtest.Options{Keys: noKeys, Password: "secret"})
	server.HostKey = sshtest.NewKey().PublicKey()
	b.write(".ssh/known_hosts", server.KnownHostsLine())
	host.Password, host.Options = "secret", []string{"StrictHostKeyChecking=no"}
	b.fails(host, "no password, since the host's key has changed")
}

func TestRecordedNameIsHashedOnRequest(t *testing.T) {
	b := newBench(t)
	_, host := b.stranger(sshtest.Options{})
	host.HostKeys, host.Options = AcceptNewHostKey, []string{"HashKnownHosts=yes"}
	b.reaches(host)
	b.equal("|1|", b.read(".ssh/known_hosts")[:3])
	b.Dialer, host.HostKeys = &Dialer{ConfigFile: "none"}, CheckHostKeys
	b.reaches(host)
}
