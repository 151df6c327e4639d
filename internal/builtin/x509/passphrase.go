package x509

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"hash"
)

// sealedKey is PKCS #8's EncryptedPrivateKeyInfo, for PBES2 with PBKDF2 and a CBC cipher (RFC 8018).
// The standard library cannot read or write one.
type sealedKey struct {
	Scheme struct {
		ID    asn1.ObjectIdentifier
		Parts struct {
			Derivation struct {
				ID         asn1.ObjectIdentifier
				Parameters struct {
					Salt    []byte
					Rounds  int
					KeySize int                      `asn1:"optional"`
					Hash    pkix.AlgorithmIdentifier `asn1:"optional"`
				}
			}
			Cipher struct {
				ID asn1.ObjectIdentifier
				IV []byte
			}
		}
	}
	Sealed []byte
}

const (
	oidPBES2      = "1.2.840.113549.1.5.13"
	oidPBKDF2     = "1.2.840.113549.1.5.12"
	oidHMACSHA256 = "1.2.840.113549.2.9"
	oidAES256CBC  = "2.16.840.1.101.3.4.1.42"
)

var errCipher = errors.New("the key is encrypted in a way that xssh cannot read; it reads PBKDF2 with AES-CBC")

func (k *sealedKey) block(passphrase string) (cipher.Block, error) {
	parts := k.Scheme.Parts
	derivation := parts.Derivation.Parameters
	digest := map[string]func() hash.Hash{
		"": sha1.New, "1.2.840.113549.2.7": sha1.New, oidHMACSHA256: sha256.New, "1.2.840.113549.2.11": sha512.New,
	}[derivation.Hash.Algorithm.String()]
	size := map[string]int{"2.16.840.1.101.3.4.1.2": 16, "2.16.840.1.101.3.4.1.22": 24, oidAES256CBC: 32}[parts.Cipher.ID.String()]
	if k.Scheme.ID.String() != oidPBES2 || parts.Derivation.ID.String() != oidPBKDF2 || digest == nil || size == 0 ||
		len(parts.Cipher.IV) != aes.BlockSize || len(k.Sealed) == 0 || len(k.Sealed)%aes.BlockSize != 0 {
		return nil, errCipher
	}
	key, err := pbkdf2.Key(digest, passphrase, derivation.Salt, derivation.Rounds, size)
	if err != nil {
		return nil, err
	}
	return aes.NewCipher(key)
}

func decryptKey(block *pem.Block, passphrase string) (der []byte, encrypted bool, err error) {
	if block.Headers["DEK-Info"] != "" {
		//nolint:staticcheck // Salt's older module writes keys in this form.
		if der, err = x509.DecryptPEMBlock(block, []byte(passphrase)); err != nil {
			err = errPassphrase
		}
		return der, true, err
	}
	var key sealedKey
	_, err = asn1.Unmarshal(block.Bytes, &key)
	switch sealed := err == nil; {
	case !sealed && block.Type == "ENCRYPTED PRIVATE KEY":
		return nil, true, errCipher
	case !sealed:
		return block.Bytes, false, nil
	}
	aesKey, err := key.block(passphrase)
	if err != nil {
		return nil, true, err
	}
	der = make([]byte, len(key.Sealed))
	cipher.NewCBCDecrypter(aesKey, key.Scheme.Parts.Cipher.IV).CryptBlocks(der, key.Sealed)
	return der[:max(0, len(der)-int(der[len(der)-1]))], true, nil
}

func encryptKey(der []byte, passphrase string) ([]byte, error) {
	random := func() []byte {
		b := make([]byte, aes.BlockSize)
		_, _ = rand.Read(b) // it cannot fail
		return b
	}
	var key sealedKey
	parts := &key.Scheme.Parts
	key.Scheme.ID, parts.Derivation.ID, parts.Cipher.ID, parts.Cipher.IV = oid(oidPBES2), oid(oidPBKDF2), oid(oidAES256CBC), random()
	derivation := &parts.Derivation.Parameters
	derivation.Salt, derivation.Rounds = random(), 100_000
	derivation.Hash = pkix.AlgorithmIdentifier{Algorithm: oid(oidHMACSHA256), Parameters: asn1.NullRawValue}
	padding := aes.BlockSize - len(der)%aes.BlockSize
	key.Sealed = append(der, bytes.Repeat([]byte{byte(padding)}, padding)...)
	aesKey, err := key.block(passphrase)
	if err != nil {
		return nil, err
	}
	cipher.NewCBCEncrypter(aesKey, parts.Cipher.IV).CryptBlocks(key.Sealed, key.Sealed)
	return asn1.Marshal(key)
}
