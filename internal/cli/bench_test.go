package cli

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkJob is for profiling the controller on a real Salt directory:
//
//	tools/race.py --write DIR && XSSH_BENCH=DIR go test -run '^$' -bench Job -cpuprofile cpu.out ./internal/cli
func BenchmarkJob(b *testing.B) {
	dir := os.Getenv("XSSH_BENCH")
	if dir == "" {
		b.Skip("XSSH_BENCH names no folder")
	}
	roster := filepath.Join(b.TempDir(), "roster")
	if err := os.WriteFile(roster, []byte("{% for n in range(200) %}\nh{{ n }}: 127.0.0.1\n{% endfor %}"), 0o600); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if status := Main([]string{"-c", dir + "/etc", "--roster-file", roster, "--offline", "*", "state.check"}, io.Discard, io.Discard); status != exitOK {
			b.Fatalf("exit status %d", status)
		}
	}
}
