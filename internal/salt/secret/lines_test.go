package secret

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func folded(text string, width int) (lines string) {
	for line := range slices.Chunk([]byte(text), width) {
		lines += string(line) + "\n"
	}
	return lines
}

func TestAStreamHidesSecretsHoweverItIsCut(t *testing.T) {
	const password, key = "Zq7-Wx9!Kv3#Jy5$Qz8", "-----BEGIN-----\nWxKvJyQz\nZZQQXXJJ\n-----END-----"
	secrets := new(Set)
	secrets.Add(password, key)
	random := rand.New(rand.NewPCG(1, 2))
	for name, text := range map[string]string{
		"plain": password + "\n", "lines": key + "\n", "folded": folded(password, 7), "CRLF": strings.ReplaceAll(folded(password, 7), "\n", "\r\n"),
		"base64":      folded(base64.StdEncoding.EncodeToString([]byte(key)), 20),
		"a long line": strings.Repeat(".", longestLine-4200) + strings.Repeat(password, 500) + "\n",
		"a URL":       "https://me:ZQWXKV@example.com/\n",
	} {
		for range 20 {
			var shown strings.Builder
			lines := NewLines(secrets, func(line string) { shown.WriteString(line + "\n") })
			for rest := "before\n" + text + "after"; rest != ""; {
				n := min(len(rest), 1+random.IntN(1+len(text)/10))
				_, _ = lines.Write([]byte(rest[:n]))
				rest = rest[n:]
			}
			lines.Close()
			got := shown.String()
			if strings.ToLower(got) != got || !strings.HasPrefix(got, "before\n") || !strings.HasSuffix(got, "\nafter\n") {
				t.Fatalf("%s: %q", name, strings.ReplaceAll(got, "..", ""))
			}
		}
	}
}

func TestOnlyALineThatMayBeginASecretWaits(t *testing.T) {
	secrets := new(Set)
	secrets.Add("correct horse")
	var got []string
	lines := NewLines(secrets, func(line string) { got = append(got, line) })
	for _, step := range []struct {
		write string
		want  []string
	}{
		{"one\r\n\ntw", []string{"one", ""}},
		{"o\nall correct\n", []string{"two"}},
		{"so far\n", []string{"all correct", "so far"}},
		{"correct horse\n", []string{"<hidden>"}},
		{"c\no\n", []string{"c", "o"}}, // too little to tell
		{"rre\nct\n", nil},
		{"horse\n", []string{"<hidden>"}},
		{strings.Repeat("x", longestLine), []string{strings.Repeat("x", longestLine-4096)}},
	} {
		got = nil
		_, _ = lines.Write([]byte(step.write))
		if diff := cmp.Diff(step.want, got); diff != "" {
			t.Errorf("after %.30q:\n%.300s", step.write, diff)
		}
	}
}
