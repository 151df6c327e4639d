package x509

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/xssh/xssh/data"
)

// Encoding is the argument "encoding".
type Encoding string

// The encodings.
const (
	pemEncoding Encoding = "pem"
	DER         Encoding = "der"
)

// Decode implements [arg.Decoder].
func (e *Encoding) Decode(v data.Value) error {
	switch v {
	case nil:
	case string(pemEncoding), string(DER):
		*e = Encoding(data.Str(v))
	default:
		return fmt.Errorf("must be pem or der: xssh does not support %s", data.Repr(v))
	}
	return nil
}

// Encode wraps DER in this encoding.
func (e Encoding) Encode(label string, der []byte) []byte {
	if e == DER {
		return der
	}
	return pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})
}

const pemStart = "-----BEGIN "

// encodingOf tells PEM from DER.
func encodingOf(content []byte) Encoding {
	if bytes.Contains(content, []byte(pemStart)) {
		return pemEncoding
	}
	return DER
}

// blocksOf returns the PEM blocks whose label ends in a text, even if YAML has folded their lines.
func blocksOf(content []byte, label string) (blocks []*pem.Block) {
	for _, found := range regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`).FindAllSubmatch(content, -1) {
		block, _ := pem.Decode(found[0])
		if block == nil {
			body := strings.Join(strings.Fields(strings.ReplaceAll(string(found[2]), `\n`, "")), "")
			if der, err := base64.StdEncoding.DecodeString(body); err == nil {
				block = &pem.Block{Type: string(found[1]), Bytes: der}
			}
		}
		if block != nil && strings.HasSuffix(block.Type, label) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// material is a key, certificate or request: the path of a file, or the thing itself as PEM or base64.
type material string

// Path returns the file that it names, or "" if it is given in place.
func (m material) Path() string {
	if strings.Contains(string(m), pemStart) || strings.HasPrefix(string(m), "b64:") || len(m) > 60 && m[0] == 'M' {
		return ""
	}
	return string(m)
}

func (m material) read() ([]byte, error) {
	switch {
	case m == "":
		return nil, errors.New("it is empty")
	case strings.Contains(string(m), pemStart):
		return []byte(m), nil
	case m.Path() == "":
		return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(strings.TrimPrefix(string(m), "b64:")), ""))
	case m[0] != '/':
		// It is not quoted: it may be a damaged key.
		return nil, errors.New("it is neither an absolute path nor PEM")
	}
	return os.ReadFile(string(m))
}

// load reads and parses the material of an argument, whose name goes in any error.
func load[T any](argument string, m material, parse func([]byte) (T, error)) (parsed T, err error) {
	content, err := m.read()
	if err == nil {
		parsed, err = parse(content)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", argument, err)
	}
	return parsed, err
}

func loadKey(argument string, m material, passphrase string) (crypto.Signer, error) {
	return load(argument, m, func(content []byte) (crypto.Signer, error) {
		key, _, err := parseKey(content, passphrase)
		return key, err
	})
}

func derOf(content []byte, label string) []byte {
	if blocks := blocksOf(content, label); len(blocks) > 0 {
		return blocks[0].Bytes
	}
	return content
}

// parseCertificates reads a certificate and any that follow it.
func parseCertificates(content []byte) ([]*x509.Certificate, error) {
	if encodingOf(content) == pemEncoding {
		blocks := blocksOf(content, "CERTIFICATE")
		content = nil
		for _, block := range blocks {
			content = append(content, block.Bytes...)
		}
	}
	if len(content) == 0 {
		return nil, errors.New("it holds no certificate")
	}
	return x509.ParseCertificates(content)
}

// parseRequest reads a signing request, and checks its signature.
func parseRequest(content []byte) (*x509.CertificateRequest, error) {
	request, err := x509.ParseCertificateRequest(derOf(content, "CERTIFICATE REQUEST"))
	if err != nil {
		return nil, errors.New("it is not a signing request")
	}
	return request, request.CheckSignature()
}

// parsePublicKey also takes the key of a certificate, a request or a private key.
func parsePublicKey(content []byte, passphrase string) (crypto.PublicKey, error) {
	if key, err := x509.ParsePKIXPublicKey(derOf(content, "PUBLIC KEY")); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS1PublicKey(derOf(content, "RSA PUBLIC KEY")); err == nil {
		return key, nil
	}
	if certificates, err := parseCertificates(content); err == nil {
		return certificates[0].PublicKey, nil
	}
	if request, err := parseRequest(content); err == nil {
		return request.PublicKey, nil
	}
	key, _, err := parseKey(content, passphrase)
	if err != nil {
		return nil, err
	}
	return key.Public(), nil
}

// tidyPEM returns the PEM entries of a text or file, with lines of the standard length.
func tidyPEM(m material) (string, error) {
	return load("text", m, func(content []byte) (text string, err error) {
		for _, block := range blocksOf(content, "") {
			text += string(pem.EncodeToMemory(block))
		}
		if text == "" || strings.Count(text, pemStart) != bytes.Count(content, []byte(pemStart)) {
			return "", errors.New("it is not valid PEM")
		}
		return text, nil
	})
}
