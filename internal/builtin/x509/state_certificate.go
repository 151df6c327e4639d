package x509

import (
	"context"
	"errors"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("x509.certificate_managed", Certificate{File: defaultFile, certificateSpec: defaultCertificate, DaysRemaining: 90}, state.Undoable)
	state.Register("x509.csr_managed", Request{File: defaultFile, signing: defaultSigning}, state.Undoable)
}

// Certificate keeps a certificate, self-signed or signed by a CA whose key is on the host,
// and issues it again when it differs or is about to expire.
//
//manual:idle replace
type Certificate struct {
	File
	certificateSpec
	DaysRemaining int `arg:"days_remaining"` // Renew it when fewer days than this are left.
	notPassedOn
}

// Validate implements [state.Validator].
func (s Certificate) Validate() error {
	if s.Policy != "" { // it may have the rest
		return errors.Join(s.checkFile(), s.check())
	}
	return errors.Join(s.checkFile(), s.Check())
}

// bornDue reports whether even a new certificate is due for renewal.
func (s Certificate) bornDue() bool {
	return s.DaysValid <= s.DaysRemaining && s.NotAfter == (moment{})
}

// Warnings implements [state.Warner].
func (s Certificate) Warnings() []string {
	warnings := s.notPassedOn.Warnings()
	if s.bornDue() && s.Policy == "" {
		warnings = append(warnings, "days_valid is not above days_remaining, so the certificate is renewed on every run")
	}
	return warnings
}

// Plan implements [state.State].
func (s Certificate) Plan(ctx context.Context, env *module.Env) (_ *state.Plan, err error) {
	if pin := state.RunningIn(ctx).Pin; pin != nil && s.Policy != "" {
		pin.NeedsPillar = true
	}
	if s.certificateSpec, err = s.underPolicy(env); err != nil {
		return nil, err
	}
	inputs := []material{s.SigningKey, s.SigningCert, s.PrivateKey, s.PublicKey, s.CSR}
	draft, err := s.Draft()
	if err != nil {
		return unreadable(ctx, env, slices.Concat(inputs, s.AppendCerts), err)
	}
	content, exists, err := s.read()
	if err != nil {
		return nil, err
	}
	have, _ := parseCertificates(content)
	if len(have) == 0 {
		return s.plan(ctx, env, rewrite{what: "certificate", changes: s.absence(exists), produce: draft.Sign})
	}
	changes, produce := draft.Differences(have[0], s.DaysRemaining), draft.Sign
	if changes.Len() == 0 {
		produce = func() ([]byte, error) { return draft.File(have[0]), nil }
	}
	if encodingOf(content) != s.Encoding {
		changes.Set("encoding", string(s.Encoding))
	}
	if !draft.SameChain(have[1:]) || awaited(ctx, env, s.AppendCerts, "encoding") {
		changes.Set("additional_certs", true)
	}
	// A CA that is only renewed keeps its name and key, but not its serial number.
	harmless := []string{"encoding", "passphrase", "additional_certs"}
	if !s.NamesIssuerSerial() {
		harmless = append(harmless, "expiration", "not_before", "not_after", "serial_number", "digest")
	}
	onlyDue := s.bornDue() && changes.Len() == 1 && changes.Has("expiration")
	if changes.Len() == 0 && awaited(ctx, env, inputs, harmless...) {
		return state.PendingIf(true, errAwaited)
	}
	return s.plan(ctx, env, rewrite{what: "certificate", changes: changes, produce: produce, always: onlyDue})
}

// Request keeps a certificate signing request.
//
//manual:idle replace authorityKeyIdentifier issuerAltName authorityInfoAccess crlDistributionPoints
type Request struct {
	File
	signing
	notPassedOn

	_ struct{} `inert:"text version"`
}

// Validate implements [state.Validator].
func (s Request) Validate() error { return errors.Join(s.checkFile(), s.CheckRequest()) }

// Plan implements [state.State].
func (s Request) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	inputs := []material{s.PrivateKey}
	request, err := s.Request()
	if err == nil && awaited(ctx, env, inputs, "encoding", "passphrase") {
		err = errAwaited
	}
	if err != nil {
		return unreadable(ctx, env, inputs, err)
	}
	content, exists, err := s.read()
	if err != nil {
		return nil, err
	}
	var changes *data.Map
	if have, err := parseRequest(content); err != nil {
		changes = s.absence(exists)
	} else if changes = request.Differences(have); encodingOf(content) != s.Encoding {
		changes.Set("encoding", string(s.Encoding))
	}
	return s.plan(ctx, env, rewrite{what: "signing request", changes: changes, produce: request.Sign})
}
