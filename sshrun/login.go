package sshrun

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// ErrLogin matches the error for a host that accepted no key and no password.
var ErrLogin = errors.New("permission denied")

const (
	byKey      = "publickey"
	byPassword = "password"
	byDialogue = "keyboard-interactive"
)

// identity is what may be used to log in to one host.
type identity struct {
	methods       []string
	keyFiles      []string
	keysAreNamed  bool // as opposed to ssh's defaults, which need not exist
	certificates  []string
	passphrase    string
	password      string
	agent         string
	onlyKeyFiles  bool
	keyAlgorithms []string // nil allows all
}

func (o *options) identity(host Host) identity {
	id := identity{
		keyFiles:     o.paths("identityfile", "~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa", "~/.ssh/id_ed25519_sk", "~/.ssh/id_ecdsa_sk"),
		certificates: o.paths("certificatefile"),
		passphrase:   host.KeyPassphrase,
		password:     host.Password,
		agent:        o.socket("identityagent"),
		onlyKeyFiles: o.flag("identitiesonly", false),
	}
	_, id.keysAreNamed = o.Lookup("identityfile")
	if _, limited := o.Lookup("pubkeyacceptedalgorithms"); limited {
		onTokens := []string{ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256, ssh.CertAlgoSKED25519v01, ssh.CertAlgoSKECDSA256v01}
		id.keyAlgorithms = o.algorithms("pubkeyacceptedalgorithms", slices.Concat(keyAlgorithms, onTokens), ssh.InsecureAlgorithms().HostKeys)
	}
	allowed := map[string]bool{
		byKey:      o.choice("pubkeyauthentication", "yes", "no", "unbound", "host-bound") != "no",
		byPassword: o.flag("passwordauthentication", true) && id.password != "",
		byDialogue: o.flag("kbdinteractiveauthentication", true) && id.password != "",
	}
	for method := range strings.SplitSeq(o.Text("preferredauthentications", byKey+","+byPassword+","+byDialogue), ",") {
		if allowed[method] {
			id.methods = append(id.methods, method)
		}
	}
	return id
}

// offer is one key or password to try.
type offer struct {
	id, label string
	auth      ssh.AuthMethod
}

// login makes offers one at a time. It outlives a connection, so that after a
// host hangs up at its MaxAuthTries the next connection goes on from there.
type login struct {
	identity
	dialer  *Dialer
	hint    hint
	refused map[string]bool
	tried   []string // labels, and why a key could not be offered

	// Of the current connection:
	made     map[string]bool
	last     offer
	partials int
	wanted   []string
	link     *link
	check    *hostCheck
}

func (l *login) restart(link *link, check *hostCheck) {
	l.made, l.last, l.partials, l.link, l.check = map[string]bool{}, offer{}, 0, link, check
}

// next is the connection's ssh.ClientAuthCallback.
func (l *login) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	if l.link.ended.Load() {
		return nil, io.EOF // x/crypto takes a lost connection for a refusal
	}
	if len(state.PartialSuccessMethods) == l.partials {
		l.refuseLast()
	}
	l.partials, l.wanted = len(state.PartialSuccessMethods), state.AllowedMethods
	o, ok := l.pending()
	if !ok {
		return nil, l.failure()
	}
	l.made[o.id], l.last = true, o
	l.note(o.label)
	return o.auth, nil
}

func (l *login) refuseLast() {
	if l.last.id != "" {
		l.refused[l.last.id] = true
	}
}

func (l *login) pending() (next offer, found bool) {
	for o := range l.offers() {
		switch {
		case l.made[o.id] || l.refused[o.id]:
		case l.hint.accepted == nil || l.hint.has(o):
			return o, true
		case !found:
			next, found = o, true
		}
	}
	return next, found
}

// accepted returns the ids of the offers with which the login succeeded.
func (l *login) accepted() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(l.made)), func(id string) bool { return l.refused[id] })
}

func (l *login) note(text string) {
	if !slices.Contains(l.tried, text) {
		l.tried = append(l.tried, text)
	}
}

func (l *login) failure() error {
	tried := "there is no key or password to try"
	if len(l.tried) > 0 {
		tried = "tried " + strings.Join(l.tried, "; ")
	}
	return fmt.Errorf("%w (the host takes %s): %s", ErrLogin, oneLine(strings.Join(l.wanted, ", ")), tried)
}

// offers is lazy, so that a login by the first key reads no other and leaves the agent alone.
func (l *login) offers() iter.Seq[offer] {
	return func(yield func(offer) bool) {
		for _, method := range l.methods {
			switch {
			case !slices.Contains(l.wanted, method):
			case method == byKey:
				for label, signer := range l.signers() {
					signer, ok := l.limited(signer)
					if ok && !yield(offer{string(signer.PublicKey().Marshal()), label, ssh.PublicKeys(signer)}) {
						return
					}
				}
			case l.check.changed:
				l.note("no password, since the host's key has changed")
			case method == byPassword:
				if !yield(offer{method, "the password", ssh.Password(l.password)}) {
					return
				}
			default:
				if !yield(offer{method, "the password", l.dialogue()}) {
					return
				}
			}
		}
	}
}

func (l *login) signers() iter.Seq2[string, ssh.Signer] {
	return func(yield func(string, ssh.Signer) bool) {
		withCertificates := func(label string, signer ssh.Signer, besideIt ...string) bool {
			for _, path := range slices.Concat(l.certificates, besideIt) {
				keys, err := l.dialer.publicKeys(path)
				if err != nil && (slices.Contains(l.certificates, path) || !errors.Is(err, fs.ErrNotExist)) {
					l.note(fmt.Sprintf("a certificate, but %v", err))
				}
				for _, key := range keys {
					if certificate, ok := key.(*ssh.Certificate); ok {
						if certified, err := ssh.NewCertSigner(certificate, signer); err == nil && !yield("the certificate "+path, certified) {
							return false
						}
					}
				}
			}
			return yield(label, signer)
		}
		fromFiles := func() bool {
			for _, path := range l.keyFiles {
				signer, err := l.dialer.signer(path, l.passphrase, l.agent)
				if err != nil && (l.keysAreNamed || !errors.Is(err, fs.ErrNotExist)) {
					l.note(fmt.Sprintf("a key, but %v", err))
				}
				if err == nil && !withCertificates("the key "+path, signer, certificateOf(path)) {
					return false
				}
			}
			return true
		}
		fromAgent := func() bool {
			if l.onlyKeyFiles {
				return true
			}
			signers, err := l.dialer.agentSigners(l.agent)
			if err != nil {
				l.note(fmt.Sprintf("the agent, but %v", err))
			}
			for _, signer := range signers {
				if !withCertificates(fmt.Sprintf("the agent's keys (%d)", len(signers)), signer) {
					return false
				}
			}
			return true
		}
		first, second := fromAgent, fromFiles
		if l.keysAreNamed {
			first, second = fromFiles, fromAgent
		}
		if first() {
			second()
		}
	}
}

// limited applies PubkeyAcceptedAlgorithms, and reports whether the key is still of use.
func (l *login) limited(signer ssh.Signer) (ssh.Signer, bool) {
	if l.keyAlgorithms == nil {
		return signer, true
	}
	all := algorithmsFor(signer.PublicKey().Type())
	var allowed []string
	for _, algorithm := range all {
		if slices.Contains(l.keyAlgorithms, algorithm) {
			allowed = append(allowed, strings.TrimSuffix(algorithm, certificateSuffix))
		}
	}
	if choosing, ok := signer.(ssh.AlgorithmSigner); ok && len(all) > 1 && len(allowed) > 0 {
		limited, err := ssh.NewSignerWithAlgorithms(choosing, allowed)
		return limited, err == nil
	}
	return signer, len(allowed) > 0
}

// dialogue gives the password to the first hidden question, and has no answer to any other.
func (l *login) dialogue() ssh.AuthMethod {
	answered := false
	return ssh.KeyboardInteractive(func(_, _ string, questions []string, echoed []bool) ([]string, error) {
		answers := make([]string, len(questions))
		for i, question := range questions {
			if answered || echoed[i] {
				// Ending the exchange with an error would leave the host waiting for a reply.
				l.note(fmt.Sprintf("but had no answer to %q", question))
				continue
			}
			answers[i], answered = l.password, true
		}
		return answers, nil
	})
}
