package sshrun

import (
	"bufio"
	"io"
	"sync"
)

const (
	// x/crypto sends a packet of this size or more in two writes.
	bulkWrite = 4 << 10
	batchSize = largeWrite + bulkWrite
)

var batches = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, batchSize) }}

// batchWriter joins the writes of a bulk transfer, each of which would cost a system call and wake the host's sshd.
// A batch ends as soon as a processor is free to send it, so nothing waits for more to be written.
type batchWriter struct {
	to io.WriteCloser

	mu    sync.Mutex
	batch *bufio.Writer // nil unless one is about to be sent
}

func (w *batchWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.batch == nil {
		if len(p) < bulkWrite {
			return w.to.Write(p)
		}
		w.batch = batches.Get().(*bufio.Writer)
		w.batch.Reset(w.to)
		go w.send()
	}
	return w.batch.Write(p)
}

func (w *batchWriter) send() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.batch.Flush() != nil {
		_ = w.to.Close() // the writer has gone on, so the reader must tell of the loss
	}
	w.batch.Reset(nil)
	batches.Put(w.batch)
	w.batch = nil
}
