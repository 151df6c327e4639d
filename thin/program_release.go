//go:build release

package thin

import (
	"bytes"
	"context"
	"embed"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// Both come from go run ./tools/runners.
var (
	//go:embed runners/*.gz
	packedRunners embed.FS
	//go:embed runners/id
	releaseID string
)

func runnerID() (string, error) { return releaseID, nil }

func loadRunner(_ context.Context, platform string, _ Options) ([]byte, func() ([]byte, error), error) {
	packed, err := packedRunners.ReadFile("runners/" + platform + ".gz")
	if err != nil {
		return nil, nil, errors.New("this build of xssh was made without it; install one that `just dist` has built for all platforms")
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, nil, err
	}
	// A gzip file ends with its unpacked size.
	plain := make([]byte, binary.LittleEndian.Uint32(packed[len(packed)-4:]))
	_, err = io.ReadFull(unpacked, plain)
	return plain, func() ([]byte, error) { return packed, nil }, err
}
