package secret

import (
	"encoding/base64"
	"iter"
	"slices"
	"strings"
)

// shortestOutline is the length below which an outline would be found by chance.
const shortestOutline = 8

type span struct{ start, end int }

// forms finds secrets however they were quoted, escaped, encoded or folded. It looks for each usual spelling
// as it is, and for the spelling's outline, which is what survives any further quoting and folding.
type forms struct {
	spellings, outlines index
	short               map[string]bool
}

func (f *forms) add(secret string) {
	if len(secret) < ShortestInText {
		if f.short == nil {
			f.short = map[string]bool{}
		}
		f.short[secret] = true
		f.spellings.add(base64.StdEncoding.EncodeToString([]byte(secret)), secret)
		return
	}
	spellings := append(escaped(secret), encoded(secret)...)
	// A diff or a message may show some lines without the others.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= ShortestInText && line != secret {
			spellings = append(spellings, escaped(line)...)
		}
	}
	slices.Sort(spellings)
	for _, spelling := range slices.Compact(spellings) {
		f.spellings.add(spelling, secret)
		if short := outline(spelling); len(short) >= shortestOutline {
			f.outlines.add(short, secret)
		}
	}
}

// find returns the places of the secrets that count.
func (f *forms) find(text string, counts func(secret string) bool) []span {
	spans := f.spellings.find(text, counts)
	if len(text) >= shortestOutline {
		spans = append(spans, f.findOutlines(text, counts)...)
	}
	if len(f.short) > 0 {
		spans = append(spans, wholeValues(text, func(value string) bool { return f.short[value] && counts(value) })...)
	}
	return spans
}

// findOutlines goes through a long text in pieces that overlap.
func (f *forms) findOutlines(text string, counts func(secret string) bool) (spans []span) {
	full := 64<<10 + 2*f.outlines.longest
	kept, offsets := make([]byte, 0, min(len(text), full)), make([]int, 0, min(len(text), full))
	search := func(done int) {
		for _, place := range f.outlines.find(string(kept), counts) {
			if place.start < done {
				spans = append(spans, span{offsets[place.start], offsets[place.end-1] + 1})
			}
		}
		kept, offsets = slices.Delete(kept, 0, done), slices.Delete(offsets, 0, done)
	}
	for at, c := range outlined(text) {
		if kept, offsets = append(kept, c), append(offsets, at); len(kept) == full {
			search(full - f.outlines.longest)
		}
	}
	search(len(kept))
	return spans
}

// spelledOut returns the secrets that stand in a text as they are, and some other spellings.
func (f *forms) spelledOut(text string) (found []string) {
	for _, place := range f.spellings.find(text, func(string) bool { return true }) {
		found = append(found, text[place.start:place.end])
	}
	for secret := range f.short {
		if strings.Contains(text, secret) {
			found = append(found, secret)
		}
	}
	return found
}

// begun returns the ends of a text that more text could make into a secret.
func (f *forms) begun(text string) (spans []span) {
	if at, ok := f.spellings.begun(text); ok {
		spans = append(spans, span{at, len(text)})
	}
	var kept []byte
	var offsets []int
	for at, c := range outlined(text) {
		kept, offsets = append(kept, c), append(offsets, at)
	}
	if at, ok := f.outlines.begun(string(kept)); ok {
		spans = append(spans, span{offsets[at], len(text)})
	}
	return spans
}

// wholeValues returns the wanted ones among a text's lines, and among the values of its lines such as key=value and key: "value".
func wholeValues(text string, wanted func(string) bool) (spans []span) {
	offset := 0
	for line := range strings.Lines(text) {
		starts := []int{0, strings.Index(line, "=") + 1, strings.Index(line, ": ") + 1}
		if line[0] == '+' || line[0] == '-' {
			starts = append(starts, 1)
		}
		for _, start := range starts {
			for _, value := range []string{strings.TrimSpace(line[start:]), strings.Trim(line[start:], " \t\r\n\"',;")} {
				if wanted(value) {
					at := offset + start + strings.Index(line[start:], value)
					spans = append(spans, span{at, at + len(value)})
				}
			}
		}
		offset += len(line)
	}
	return spans
}

// outline returns a text's letters and digits in lower case, less those of escapes such as \n and %2F.
func outline(text string) string {
	kept := make([]byte, 0, len(text))
	for _, c := range outlined(text) {
		kept = append(kept, c)
	}
	return string(kept)
}

// outlined yields the bytes of a text's outline, each with where it came from.
func outlined(text string) iter.Seq2[int, byte] {
	isHex := func(c byte) bool { return strings.IndexByte("0123456789abcdefABCDEF", c) >= 0 }
	return func(yield func(int, byte) bool) {
		for i := 0; i < len(text); i++ {
			c := text[i]
			switch {
			case c == '\\' && i+1 < len(text) && strings.IndexByte("nrt", text[i+1]) >= 0:
				i++
				continue
			case c == '%' && i+2 < len(text) && isHex(text[i+1]) && isHex(text[i+2]):
				i += 2
				continue
			case 'A' <= c && c <= 'Z':
				c += 'a' - 'A'
			case c < 0x80 && (c < 'a' || c > 'z') && (c < '0' || c > '9'):
				continue
			}
			if !yield(i, c) {
				return
			}
		}
	}
}
