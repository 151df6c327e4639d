// Package procfs reads what Linux tells of itself under /proc.
package procfs

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/xssh/xssh/internal/machine/account"
)

// Dir is where /proc is.
type Dir string

// Read returns the text of a file.
func (d Dir) Read(name string) (string, error) {
	content, err := os.ReadFile(string(d) + "/" + name)
	return string(content), err
}

// Rows returns the words of each line of a file that has at least so many.
func (d Dir) Rows(name string, width int) (rows [][]string, err error) {
	text, err := d.Read(name)
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) >= width {
			rows = append(rows, words)
		}
	}
	return rows, err
}

// Counters returns the first number on each line of a file such as meminfo, by the word before it.
func (d Dir) Counters(name string) (map[string]int64, error) {
	rows, err := d.Rows(name, 2)
	counters := map[string]int64{}
	for _, row := range rows {
		counters[strings.TrimSuffix(row[0], ":")], _ = strconv.ParseInt(row[1], 10, 64)
	}
	return counters, err
}

// Mount is a line of /proc/mounts.
type Mount struct{ Device, Point, Type, Options string }

// Mounts returns the mounted filesystems.
func (d Dir) Mounts() (mounts []Mount, err error) {
	rows, err := d.Rows("self/mounts", 4)
	plain := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	for _, row := range rows {
		mounts = append(mounts, Mount{plain(row[0]), plain(row[1]), row[2], row[3]})
	}
	return mounts, err
}

// Process is a running program.
type Process struct {
	PID, UID    int
	Name        string
	CommandLine string
}

// Processes returns all processes, in order of id.
func (d Dir) Processes() (processes []Process, err error) {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		status, err := d.Read(entry.Name() + "/status")
		if err != nil {
			continue // it has ended, or is hidden from this user
		}
		p := Process{PID: pid}
		for line := range strings.Lines(status) {
			switch key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":\t"); key {
			case "Name":
				p.Name = value
			case "Uid":
				real, _, _ := strings.Cut(value, "\t")
				p.UID, _ = account.ParseID(real)
			}
		}
		argv, _ := d.Read(entry.Name() + "/cmdline")
		p.CommandLine = strings.ReplaceAll(strings.TrimRight(argv, "\x00"), "\x00", " ")
		// The kernel keeps only the start of a name.
		const longestName = 15
		program, _, _ := strings.Cut(argv, "\x00")
		if whole := program[strings.LastIndex(program, "/")+1:]; len(p.Name) == longestName && strings.HasPrefix(whole, p.Name) {
			p.Name = whole
		}
		processes = append(processes, p)
	}
	slices.SortFunc(processes, func(a, b Process) int { return a.PID - b.PID })
	return processes, err
}

// Space is the size of a filesystem, in bytes. What is neither used nor available is kept for root.
type Space struct{ Total, Used, Available int64 }

// SpaceAt measures the filesystem that holds a path.
func SpaceAt(path string) (Space, error) {
	var fs syscall.Statfs_t
	if err := syscall.Statfs(path, &fs); err != nil {
		return Space{}, &os.PathError{Op: "measure", Path: path, Err: err}
	}
	bytes := func(blocks uint64) int64 { return int64(blocks * uint64(fs.Bsize)) }
	available := uint64(max(fs.Bavail, 0)) //nolint:unconvert // FreeBSD counts it signed
	return Space{bytes(fs.Blocks), bytes(fs.Blocks - fs.Bfree), bytes(available)}, nil
}
