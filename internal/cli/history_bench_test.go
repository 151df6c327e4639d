package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/xssh/xssh/internal/test/sitetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// BenchmarkHistory takes turns at a converged masterless run of 100 states with the history on and off, and reports the medians.
func BenchmarkHistory(b *testing.B) {
	var dirs [2]string
	for i, on := range []bool{true, false} {
		dirs[i] = sitetest.Write(b, fmt.Sprintf(`-- master --
root_dir: @ROOT@/var
job_cache: %t
-- salt/app.sls --
{%% for n in range(100) %%}
@ROOT@/file{{ n }}: {file.managed: [contents: text]}
{%% endfor %%}`, on))
		testkit.Check(b, os.Rename(filepath.Join(dirs[i], "master"), filepath.Join(dirs[i], "minion")))
	}
	var times [2][]time.Duration
	for b.Loop() {
		for i, dir := range dirs {
			start := time.Now()
			if status := Main([]string{"-c", dir, "--local", "--id", "me", "state.apply", "app"}, io.Discard, io.Discard); status != exitOK {
				b.Fatalf("exit status %d", status)
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	var medians [2]float64
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][len(times[i])/2].Seconds() * 1000
	}
	b.ReportMetric(medians[0], "ms-on")
	b.ReportMetric(medians[1], "ms-off")
	b.ReportMetric(medians[0]/medians[1], "on/off")
}
