package wire

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
)

// A sealed stream is unreadable to what stands between sshd and the runner and keeps a copy, as sudo's I/O log does.
// Each end makes an X25519 key for the session. The controller's public key is an argument of the runner, and the
// runner's follows its marker, so even the greeting is sealed and nobody waits. After that come records:
//
//	2 bytes  length of the text, big-endian
//	         the text under AES-256-GCM, with the direction's key, and the record's number as the nonce
const (
	publicKeySize = 32
	lengthSize    = 2
	longestRecord = 16 << 10
)

// SealKey is the controller's key for one session. It never leaves memory.
type SealKey struct{ private *ecdh.PrivateKey }

// NewSealKey returns a fresh key.
func NewSealKey() (*SealKey, error) {
	private, err := ecdh.X25519().GenerateKey(rand.Reader)
	return &SealKey{private}, err
}

// Offer returns the public half, for [AnswerSeal]. It opens nothing.
func (k *SealKey) Offer() string { return hex.EncodeToString(k.private.PublicKey().Bytes()) }

// Streams is the two directions of a channel.
type Streams struct {
	io.Reader
	io.Writer
}

// Accept reads the runner's answer, and returns the controller's sealed streams.
func (k *SealKey) Accept(plain Streams) (Streams, error) {
	answer := make([]byte, publicKeySize)
	if _, err := io.ReadFull(plain, answer); err != nil {
		return Streams{}, err
	}
	return k.seal(plain, answer)
}

// AnswerSeal returns the runner's sealed streams, and the answer that it must send before it uses them.
func AnswerSeal(offer string, plain Streams) (sealed Streams, answer []byte, err error) {
	theirs, err := hex.DecodeString(offer)
	if err != nil {
		return Streams{}, nil, err
	}
	key, err := NewSealKey()
	if err != nil {
		return Streams{}, nil, err
	}
	sealed, err = key.seal(plain, theirs)
	return sealed, key.private.PublicKey().Bytes(), err
}

func (k *SealKey) seal(plain Streams, theirs []byte) (Streams, error) {
	public, err := ecdh.X25519().NewPublicKey(theirs)
	if err != nil {
		return Streams{}, err
	}
	shared, err := k.private.ECDH(public)
	if err != nil {
		return Streams{}, err
	}
	ours := k.private.PublicKey().Bytes()
	in, inErr := newDirection(shared, theirs, ours)
	out, outErr := newDirection(shared, ours, theirs)
	return Streams{&sealedReader{in: plain.Reader, direction: in}, &sealedWriter{out: plain.Writer, direction: out}}, errors.Join(inErr, outErr)
}

// direction is the cipher of one way, and how many records have gone that way.
type direction struct {
	cipher.AEAD
	records uint64
}

func newDirection(shared, from, to []byte) (direction, error) {
	key, err := hkdf.Key(sha256.New, shared, nil, "xssh seal "+string(from)+string(to), 32)
	if err != nil {
		return direction{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return direction{}, err
	}
	gcm, err := cipher.NewGCM(block)
	return direction{AEAD: gcm}, err
}

func (d *direction) nextNonce() []byte {
	d.records++
	return binary.BigEndian.AppendUint64(make([]byte, 4, 12), d.records)
}

type sealedWriter struct {
	direction
	out    io.Writer
	buffer []byte
}

func (w *sealedWriter) Write(b []byte) (int, error) {
	w.buffer = w.buffer[:0]
	for text := range slices.Chunk(b, longestRecord) {
		w.buffer = w.Seal(binary.BigEndian.AppendUint16(w.buffer, uint16(len(text))), w.nextNonce(), text, nil)
	}
	if _, err := w.out.Write(w.buffer); err != nil {
		return 0, err
	}
	return len(b), nil
}

type sealedReader struct {
	direction
	in     io.Reader
	buffer []byte
	text   []byte // opened and not yet read
	err    error
}

func (r *sealedReader) Read(b []byte) (int, error) {
	for len(r.text) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.text, r.err = r.openRecord()
	}
	n := copy(b, r.text)
	r.text = r.text[n:]
	return n, nil
}

func (r *sealedReader) openRecord() ([]byte, error) {
	var length [lengthSize]byte
	if _, err := io.ReadFull(r.in, length[:]); err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint16(length[:]))
	if size == 0 || size > longestRecord {
		return nil, fmt.Errorf("%w, at %q", ErrGarbled, length[:])
	}
	r.buffer = slices.Grow(r.buffer[:0], size+r.Overhead())[:size+r.Overhead()]
	if _, err := io.ReadFull(r.in, r.buffer); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	text, err := r.Open(r.buffer[:0], r.nextNonce(), r.buffer, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: a sealed record does not open", ErrGarbled)
	}
	return text, nil
}
