package wire

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A frame is a header and a payload. The header is, big-endian:
//
//	4 bytes  checksum of all that follows, since others can write to a terminal too
//	4 bytes  length of the payload
//	4 bytes  id of the request, or 0
//	1 byte   kind of message; the top bit says that the payload is deflated
const (
	headerSize = 13
	deflated   = 0x80

	// frameWeight makes a flood of empty frames count.
	frameWeight = 256
	// Less than this fits the first flight of a TCP connection anyway.
	compressAbove = 12 << 10
)

// Limits bounds one direction of a channel. A weight is about the memory that a message takes once decoded.
type Limits struct {
	Message  int   // the weight of one message
	Total    int64 // the weight of all messages, or 0 for no limit
	Compress bool
}

// The limits of the two directions. A host may not compress, so it pays for each byte that it costs.
var (
	FromHost       = Limits{Message: 64 << 20, Total: 256 << 20}
	FromController = Limits{Message: 1 << 30, Compress: true}
)

// ErrGarbled means that the stream holds something other than frames.
var ErrGarbled = errors.New("the data between controller and runner is garbled")

// Encode returns the frame of a message. It uses the memory of a buffer, which may be nil, as far as that goes.
func Encode(buffer []byte, id uint32, m Message, limits Limits) ([]byte, error) {
	c := coder{out: append(buffer[:0], make([]byte, headerSize)...), room: limits.Message}
	if m.code(&c); len(c.out)-headerSize > limits.Message {
		c.fail(ErrTooLarge)
	}
	if c.err != nil {
		return nil, limits.explain(c.err)
	}
	kind := byte(slices.IndexFunc(kinds[:], func(k Message) bool { return reflect.TypeOf(k) == reflect.TypeOf(m) }))
	frame := c.out
	if _, stream := m.(*Data); limits.Compress && !stream && len(frame) > compressAbove {
		if smaller := deflate(frame[headerSize:]); len(smaller) < len(frame)/10*9 {
			frame, kind = smaller, kind|deflated
		}
	}
	fillHeader(frame, id, kind)
	return frame, nil
}

func fillHeader(frame []byte, id uint32, kind byte) {
	binary.BigEndian.PutUint32(frame[4:], uint32(len(frame)-headerSize))
	binary.BigEndian.PutUint32(frame[8:], id)
	frame[12] = kind
	binary.BigEndian.PutUint32(frame, crc32.ChecksumIEEE(frame[4:]))
}

func (l Limits) explain(err error) error {
	if errors.Is(err, ErrTooLarge) {
		return fmt.Errorf("%w: one message may hold %d MiB", err, l.Message>>20)
	}
	return err
}

var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for a bad level
	return w
}}

// deflate returns room for a header, the payload's size, and the payload compressed.
func deflate(payload []byte) []byte {
	out := bytes.NewBuffer(binary.BigEndian.AppendUint32(make([]byte, headerSize, headerSize+len(payload)/4), uint32(len(payload))))
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(out)
	_, _ = w.Write(payload) // writing to memory cannot fail
	_ = w.Close()
	return out.Bytes()
}

func inflate(payload string, limit int) (string, error) {
	in := strings.NewReader(payload)
	var size uint32
	if err := binary.Read(in, binary.BigEndian, &size); err != nil || int64(size) > int64(limit) {
		return "", errMalformed
	}
	var plain strings.Builder
	plain.Grow(int(size))
	_, err := io.CopyBuffer(&plain, io.LimitReader(flate.NewReader(in), int64(size)), make([]byte, 4<<10))
	return plain.String(), err
}

// Decoder reads frames within limits.
type Decoder struct {
	in     *bufio.Reader
	limits Limits
	spent  atomic.Int64
}

// NewDecoder returns a decoder of a stream that starts with a frame.
func NewDecoder(in io.Reader, limits Limits) *Decoder {
	return &Decoder{in: bufio.NewReaderSize(in, 32<<10), limits: limits}
}

// Next returns the next message and its id. The error is [io.EOF] only between frames.
func (d *Decoder) Next() (uint32, Message, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(d.in, header[:]); err != nil {
		return 0, nil, err
	}
	size, id, kind := binary.BigEndian.Uint32(header[4:]), binary.BigEndian.Uint32(header[8:]), header[12]
	compressed := kind&deflated != 0
	if kind &^= deflated; int(kind) >= len(kinds) || compressed && !d.limits.Compress {
		return 0, nil, fmt.Errorf("%w, at %q", ErrGarbled, header[:])
	}
	if int64(size) > int64(d.limits.Message) {
		return 0, nil, d.limits.explain(ErrTooLarge)
	}
	payload, sum, err := d.readPayload(int(size), crc32.ChecksumIEEE(header[4:]))
	if err != nil {
		return 0, nil, err
	}
	if sum != binary.BigEndian.Uint32(header[:]) {
		return 0, nil, fmt.Errorf("%w: wrong checksum", ErrGarbled)
	}
	if compressed {
		if payload, err = inflate(payload, d.limits.Message); err != nil {
			return 0, nil, fmt.Errorf("%w: %w", ErrGarbled, err)
		}
	}

	m := reflect.New(reflect.TypeOf(kinds[kind]).Elem()).Interface().(Message)
	c := coder{decoding: true, in: payload, room: d.limits.Message}
	if m.code(&c); c.in != "" {
		c.fail(errMalformed)
	}
	if c.err != nil {
		return 0, nil, d.limits.explain(c.err)
	}
	weight := int64(frameWeight + max(d.limits.Message-c.room, len(payload)))
	if d.limits.Total > 0 && d.spent.Add(weight) > d.limits.Total {
		return 0, nil, fmt.Errorf("%w: all messages together may hold %d MiB", ErrTooLarge, d.limits.Total>>20)
	}
	return id, m, nil
}

// readPayload builds a string, which the decoded texts then share.
func (d *Decoder) readPayload(size int, sum uint32) (string, uint32, error) {
	var payload strings.Builder
	payload.Grow(size)
	for payload.Len() < size {
		piece, err := d.in.Peek(min(size-payload.Len(), d.in.Size()))
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return "", 0, err
		}
		payload.Write(piece)
		sum = crc32.Update(sum, crc32.IEEETable, piece)
		_, _ = d.in.Discard(len(piece)) // it is in the buffer
	}
	return payload.String(), sum, nil
}
