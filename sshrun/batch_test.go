package sshrun

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"
)

func TestBatchesArriveWholeAndInOrder(t *testing.T) {
	ours, theirs := net.Pipe()
	defer ours.Close()
	sent := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	go func() {
		w, random := batchWriter{to: ours}, rand.New(rand.NewPCG(1, 2))
		sizes := []int{1, 36, bulkWrite - 1, bulkWrite, 28 << 10, batchSize + 1}
		for rest := sent; len(rest) > 0; {
			size := min(len(rest), sizes[random.IntN(len(sizes))])
			piece := bytes.Clone(rest[:size])
			_, _ = w.Write(piece)
			clear(piece) // the caller reuses its buffer
			rest = rest[size:]
		}
	}()
	// The last batch arrives though nothing follows it.
	received := make([]byte, len(sent))
	if _, err := io.ReadFull(theirs, received); err != nil || !bytes.Equal(sent, received) {
		t.Errorf("other bytes arrived, with the error %v", err)
	}
}

type failingWrites struct{ net.Conn }

func (failingWrites) Write([]byte) (int, error) { return 0, errors.New("no route") }

func TestALostBatchEndsTheConnection(t *testing.T) {
	ours, _ := net.Pipe()
	w := batchWriter{to: failingWrites{ours}}
	_, _ = w.Write(make([]byte, bulkWrite))
	if _, err := ours.Read(make([]byte, 1)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the reader got %v", err)
	}
}
