package sshrun

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/ssh/sshconfig"
)

// keyAlgorithms starts with Ed25519, the cheapest. Some Dropbears also offer
// RSA without having such a key, and hang up if it is chosen.
var keyAlgorithms = []string{
	ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
	ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01, ssh.CertAlgoECDSA521v01,
	ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01,
}

const certificateSuffix = "-cert-v01@openssh.com"

// algorithmsFor returns the signature algorithms that a type of key can make.
func algorithmsFor(keyType string) []string {
	switch keyType {
	case ssh.KeyAlgoRSA:
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	case ssh.CertAlgoRSAv01:
		return []string{ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01, ssh.CertAlgoRSAv01}
	}
	return []string{keyType}
}

// preferredExchanges starts with the one that resists a quantum computer. Of the two classical ones, which are equally
// strong, OpenSSH does P-256 in libcrypto's assembly, and X25519 in portable code that costs the host milliseconds.
var preferredExchanges = []string{
	ssh.KeyExchangeMLKEM768X25519, ssh.KeyExchangeECDHP256, ssh.KeyExchangeCurve25519, "curve25519-sha256@libssh.org",
}

// transportAlgorithms otherwise keeps x/crypto's order, which has AES-GCM first.
func (o *options) transportAlgorithms() ssh.Config {
	sound, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	others := slices.DeleteFunc(sound.KeyExchanges, func(name string) bool { return slices.Contains(preferredExchanges, name) })
	exchanges := slices.Concat(preferredExchanges, others)
	return ssh.Config{
		KeyExchanges: o.algorithms("kexalgorithms", exchanges, weak.KeyExchanges),
		Ciphers:      o.algorithms("ciphers", sound.Ciphers, weak.Ciphers),
		MACs:         o.algorithms("macs", sound.MACs, weak.MACs),
	}
}

// algorithms applies a list that replaces the defaults or, after +, - or ^, edits them.
func (o *options) algorithms(key string, defaults, onRequest []string) []string {
	option, ok := o.Lookup(key)
	if !ok {
		return defaults
	}
	list := option.Args[0]
	var named []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(list, "+-^"), ",") {
		for _, name := range slices.Concat(defaults, onRequest) {
			if sshconfig.MatchList([]string{pattern}, name) && !slices.Contains(named, name) {
				named = append(named, name)
			}
		}
	}
	others := slices.DeleteFunc(slices.Clone(defaults), func(name string) bool { return slices.Contains(named, name) })
	chosen := named
	switch list[0] {
	case '+':
		chosen = slices.Concat(defaults, slices.DeleteFunc(named, func(name string) bool { return slices.Contains(defaults, name) }))
	case '-':
		chosen = others
	case '^':
		chosen = slices.Concat(named, others)
	}
	if len(chosen) == 0 {
		o.fail(option, "leaves nothing that xssh supports (%s)", strings.Join(defaults, ","))
	}
	return chosen
}

// explainMismatch says which end can be changed so that the two have an algorithm in common.
func explainMismatch(mismatch *ssh.AlgorithmNegotiationError) error {
	sound, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	option, possible := "HostKeyAlgorithms", slices.Concat(keyAlgorithms, weak.HostKeys)
	switch {
	case strings.Contains(mismatch.What, "key exchange"):
		option, possible = "KexAlgorithms", slices.Concat(preferredExchanges, sound.KeyExchanges, weak.KeyExchanges)
	case strings.Contains(mismatch.What, "cipher"):
		option, possible = "Ciphers", slices.Concat(sound.Ciphers, weak.Ciphers)
	case strings.Contains(mismatch.What, "MAC"):
		option, possible = "MACs", slices.Concat(sound.MACs, weak.MACs)
	}
	text := fmt.Sprintf("no %s in common: the host offers %s", mismatch.What, oneLine(strings.Join(mismatch.RequestedAlgorithms, ",")))
	if strings.Contains(mismatch.What, "compression") {
		return errors.New(text)
	}
	if i := slices.IndexFunc(possible, func(name string) bool { return slices.Contains(mismatch.RequestedAlgorithms, name) }); i >= 0 {
		return fmt.Errorf("%s; add %s to the ssh option %s", text, possible[i], option)
	}
	return fmt.Errorf("%s, and xssh implements none of them; add one such as %s to %s in the host's sshd_config", text, strings.Join(possible[:2], " or "), option)
}
