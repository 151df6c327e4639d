// Package oracle holds the expected answers of tests: golden files, and what
// Salt and Python say of generated inputs. Run a package's tests with -update to record them again.
package oracle

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "record golden files and Salt's answers again")

//go:embed answer.py
var script string

// Refused is the answer to an input that raises an error.
const Refused = "refused"

// Golden compares text with a file in testdata.
func Golden(t *testing.T, name, got string) {
	t.Helper()
	if diff := cmp.Diff(recording(t, name, got), got); diff != "" {
		t.Errorf("%s differs (-want +got); if that is right, run with -update:\n%s", name, diff)
	}
}

func recording(t *testing.T, name, fresh string) string {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update && fresh != "" {
		if err := os.WriteFile(path, []byte(fresh), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Question is one kind of input to compare on.
type Question struct {
	Name            string // of the function in answer.py, and of the recording
	Asked, Recorded int    // how many distinct inputs
	Generate        func(Dice) string
	Ours            func(input string) (string, error)
}

// Compare checks our answers against the recorded ones and, if XSSH_SALT_PYTHON
// names a Python that has Salt, against many more that it asks for.
func Compare(t *testing.T, q Question) {
	file := q.Name + ".jsonl"
	t.Run("live", func(t *testing.T) {
		python := os.Getenv("XSSH_SALT_PYTHON")
		if python == "" {
			t.Skip("XSSH_SALT_PYTHON is not set")
		}
		lines := q.ask(t, python)
		recording(t, file, strings.Join(lines[:q.Recorded], "\n")+"\n")
		q.check(t, lines)
	})
	t.Run("recorded", func(t *testing.T) {
		q.check(t, strings.Split(strings.TrimSpace(recording(t, file, "")), "\n"))
	})
}

// ask returns a line of JSON for each input: the input and the answer.
func (q Question) ask(t *testing.T, python string) []string {
	dice := Dice{rand.New(rand.NewPCG(1, 2))}
	var inputs, complaints bytes.Buffer
	for seen := map[string]bool{}; len(seen) < q.Asked; {
		if input := q.Generate(dice); !seen[input] {
			seen[input] = true
			inputs.WriteString(JSON(input) + "\n")
		}
	}
	cmd := exec.CommandContext(t.Context(), python, "-W", "ignore", "-c", script, q.Name)
	cmd.Stdin, cmd.Stderr = &inputs, &complaints
	out, err := cmd.Output()
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(lines) != q.Asked {
		t.Fatalf("%s gave %d of %d answers: %v\n%s", python, len(lines), q.Asked, err, &complaints)
	}
	return lines
}

func (q Question) check(t *testing.T, lines []string) {
	const mostShown = 10
	wrong, refused := 0, 0
	for _, line := range lines {
		var pair [2]string
		if err := json.Unmarshal([]byte(line), &pair); err != nil {
			t.Fatal(err)
		}
		input, want := pair[0], pair[1]
		got, err := q.Ours(input)
		if err != nil {
			got = Refused
		}
		if got != want {
			if wrong++; wrong <= mostShown {
				t.Errorf("input %q\n want %q\n  got %q (error: %v)", input, want, got, err)
			}
		} else if err != nil {
			refused++
		}
	}
	t.Logf("%s: %d of %d agree, of which both refuse %d", q.Name, len(lines)-wrong, len(lines), refused)
}

// JSON returns a Go value as JSON.
func JSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Dice makes the choices of a generator.
type Dice struct{ *rand.Rand }

// Pick returns one of the choices.
func (d Dice) Pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// OneIn is true once in n times.
func (d Dice) OneIn(n int) bool { return d.IntN(n) == 0 }

// Some joins from none to most generated parts.
func (d Dice) Some(most int, separator string, part func() string) string {
	parts := make([]string, d.IntN(most+1))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

// Text joins from none to most of the choices.
func (d Dice) Text(most int, choices ...string) string {
	return d.Some(most, "", func() string { return d.Pick(choices...) })
}
