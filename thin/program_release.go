//go:build release

package thin

import (
	"bytes"
	"compress/gzip"
	"context"
	"embed"
	"errors"
	"io"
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
		return nil, nil, errors.New("this build of xssh was made without it")
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, nil, err
	}
	plain, err := io.ReadAll(unpacked)
	return plain, func() ([]byte, error) { return packed, nil }, err
}
