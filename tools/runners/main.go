// Command runners writes the compressed runners that a build with the tag release embeds.
//
//	go run ./tools/runners [-o FOLDER] [PLATFORM...]
//
// Run it from the root of the module. Without a platform, such as linux-arm64, it builds them all.
package main

import (
	"compress/gzip"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	_ "github.com/xssh/xssh" // fills runnerbuild.Source
	"github.com/xssh/xssh/internal/runnerbuild"
)

func main() {
	log.SetFlags(0)
	folder := flag.String("o", "thin/runners", "the folder to write to")
	flag.Parse()
	if err := run(*folder, flag.Args()); err != nil {
		log.Fatal("runners: ", err)
	}
}

func run(dir string, wanted []string) error {
	all := runnerbuild.Platforms()
	for _, platform := range wanted {
		if !slices.Contains(all, platform) {
			return fmt.Errorf("%s is not one of %v", platform, all)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// No runner of an earlier source may stay, and an interrupted run must leave no id to build with.
	idFile := filepath.Join(dir, "id")
	if err := os.RemoveAll(idFile); err != nil {
		return err
	}
	id := sha256.New()
	for _, platform := range all {
		path := filepath.Join(dir, platform+".gz")
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		if len(wanted) > 0 && !slices.Contains(wanted, platform) {
			continue
		}
		runner, err := runnerbuild.Build(context.Background(), runnerbuild.Source, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		packed, err := runnerbuild.Compress(runner, gzip.BestCompression)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, packed, 0o644); err != nil {
			return err
		}
		id.Write(runner)
		log.Printf("%-14s %5.1f MB, %4.1f MB compressed", platform, float64(len(runner))/1e6, float64(len(packed))/1e6)
	}
	return os.WriteFile(idFile, fmt.Appendf(nil, "%x", id.Sum(nil)[:16]), 0o644)
}
