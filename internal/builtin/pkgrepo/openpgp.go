package pkgrepo

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// This file reads just enough of RFC 9580 to tell keys apart. The openpgp package of
// x/crypto is deprecated, its successor is large for the runner, and hosts often lack gpg.

const (
	armorStart = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	armorEnd   = "-----END PGP PUBLIC KEY BLOCK-----"
)

// The types of packets.
const (
	tagPublicKey = 6
	tagTrust     = 12 // gpg's own notes
	tagSubkey    = 14
)

var errNoKey = errors.New("it is not an OpenPGP public key")

type packet struct {
	tag  byte
	body string
}

// publicKey is a primary key with the names, subkeys and signatures that follow it.
type publicKey struct {
	raw     string
	packets []packet
}

// dearmor returns keys in binary form, whichever form they are in.
func dearmor(keys string) (string, error) {
	blocks := strings.Split(keys, armorStart)[1:]
	if len(blocks) == 0 {
		return keys, nil
	}
	var raw []byte
	for _, block := range blocks {
		block, _, _ = strings.Cut(block, "-----END")
		var digits strings.Builder
		for line := range strings.Lines(block) {
			// Headers have a colon, and the checksum is = and four digits.
			if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != 5 || line[0] != '=') {
				digits.WriteString(line)
			}
		}
		var err error
		if raw, err = base64.StdEncoding.AppendDecode(raw, []byte(digits.String())); err != nil {
			return "", fmt.Errorf("it is damaged: %w", err)
		}
	}
	return string(raw), nil
}

func armor(raw string) string {
	text := armorStart + "\n\n"
	for line := range slices.Chunk([]byte(raw), 48) {
		text += base64.StdEncoding.EncodeToString(line) + "\n"
	}
	crc := uint32(0xb704ce)
	for _, b := range []byte(raw) {
		crc ^= uint32(b) << 16
		for range 8 {
			if crc <<= 1; crc&(1<<24) != 0 {
				crc ^= 0x1864cfb
			}
		}
	}
	return text + "=" + base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, crc)[1:]) + "\n" + armorEnd + "\n"
}

// nextPacket reads a packet, in the old format or the new, and returns its whole size.
func nextPacket(raw string) (p packet, size int, err error) {
	var header [6]byte
	copy(header[:], raw)
	var start, length uint64
	p.tag = header[0] & 0x3f
	switch {
	case header[0]&0x80 == 0:
		return p, 0, errNoKey
	case header[0]&0x40 == 0:
		p.tag, start = p.tag>>2, 1+1<<(header[0]&3)
		for _, b := range header[1:min(start, 5)] {
			length = length<<8 | uint64(b)
		}
	case header[1] < 192:
		start, length = 2, uint64(header[1])
	case header[1] < 224:
		start, length = 3, uint64(header[1]-192)<<8+uint64(header[2])+192
	case header[1] == 255:
		start, length = 6, uint64(binary.BigEndian.Uint32(header[2:]))
	}
	if start == 0 || start > 6 || start+length > uint64(len(raw)) {
		return p, 0, errNoKey
	}
	p.body = raw[start : start+length]
	return p, int(start + length), nil
}

// parseKeys reads a keyring, armored or not.
func parseKeys(text string) (keys []publicKey, err error) {
	raw, err := dearmor(text)
	// Some servers end a binary key with a newline.
	for err == nil && strings.TrimSpace(raw) != "" {
		p, size, err := nextPacket(raw)
		if p.tag == tagPublicKey {
			keys = append(keys, publicKey{})
		}
		if err != nil || len(keys) == 0 {
			return nil, errNoKey
		}
		if key := &keys[len(keys)-1]; p.tag != tagTrust {
			key.raw, key.packets = key.raw+raw[:size], append(key.packets, p)
		}
		raw = raw[size:]
	}
	return keys, err
}

func joinKeys(keys []publicKey) string {
	var raw strings.Builder
	for _, key := range keys {
		raw.WriteString(key.raw)
	}
	return raw.String()
}

// sameAs reports whether two keys are copies of one, of whatever age.
func (k publicKey) sameAs(other publicKey) bool { return k.packets[0] == other.packets[0] }

// covers reports whether a key has every subkey and signature of another.
func (k publicKey) covers(other publicKey) bool {
	return k.sameAs(other) && !slices.ContainsFunc(other.packets, func(p packet) bool { return !slices.Contains(k.packets, p) })
}

// plainID returns a key's id or fingerprint in capital hex digits, or "" if it is neither.
func plainID(id string) string {
	id = strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(id, " ", "")), "0X")
	if len(id) < 8 || strings.Trim(id, "0123456789ABCDEF") != "" {
		return ""
	}
	return id
}

// hasID reports whether the key, or one of its subkeys, has that id or fingerprint.
func (k publicKey) hasID(id string) bool {
	id = plainID(id)
	return id != "" && slices.ContainsFunc(k.packets, func(p packet) bool {
		if p.tag != tagPublicKey && p.tag != tagSubkey || p.body == "" {
			return false
		}
		length := binary.BigEndian.AppendUint32(nil, uint32(len(p.body)))
		if version := p.body[0]; version > 4 {
			return strings.HasPrefix(fmt.Sprintf("%X", sha256.Sum256(slices.Concat([]byte{0x95 + version}, length, []byte(p.body)))), id)
		}
		return strings.HasSuffix(fmt.Sprintf("%X", sha1.Sum(slices.Concat([]byte{0x99}, length[2:], []byte(p.body)))), id)
	})
}
