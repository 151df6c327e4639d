package pkgmgr

import (
	"cmp"
	"slices"
	"strings"
)

// The four orders share their parts, which makes them smaller in the runner than a library for each.

func isDigit(r rune) bool  { return r >= '0' && r <= '9' }
func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

// span splits text after its leading run of characters of one kind.
func span(text string, ofKind func(rune) bool) (run, rest string) {
	rest = strings.TrimLeftFunc(text, ofKind)
	return text[:len(text)-len(rest)], rest
}

// compareNumbers orders runs of digits of any length.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// splitVersion reads [EPOCH:]UPSTREAM[-RELEASE].
func splitVersion(version string) (epoch, upstream, release string) {
	upstream = WithoutEpoch(version)
	epoch = strings.TrimSuffix(version[:len(version)-len(upstream)], ":")
	if i := strings.LastIndexByte(upstream, '-'); i >= 0 {
		upstream, release = upstream[:i], upstream[i+1:]
	}
	return epoch, upstream, release
}

// WithoutEpoch drops a leading "EPOCH:".
func WithoutEpoch(version string) string {
	if _, rest := span(version, isDigit); strings.HasPrefix(rest, ":") {
		return rest[1:]
	}
	return version
}

// compareDebian follows deb-version(7).
func compareDebian(a, b string) int {
	epochA, upstreamA, releaseA := splitVersion(a)
	epochB, upstreamB, releaseB := splitVersion(b)
	return cmp.Or(compareNumbers(epochA, epochB), compareDebianPart(upstreamA, upstreamB), compareDebianPart(releaseA, releaseB))
}

func compareDebianPart(a, b string) int {
	// A tilde comes before the end of the text, then letters, then all else.
	weights := func(text string) []int {
		var all []int
		for _, r := range text {
			switch {
			case r == '~':
				r = -1
			case !isLetter(r):
				r += 256
			}
			all = append(all, int(r))
		}
		return append(all, 0)
	}
	notDigit := func(r rune) bool { return !isDigit(r) }
	for a != "" || b != "" {
		var textA, textB, numberA, numberB string
		textA, a = span(a, notDigit)
		textB, b = span(b, notDigit)
		numberA, a = span(a, isDigit)
		numberB, b = span(b, isDigit)
		if order := cmp.Or(slices.Compare(weights(textA), weights(textB)), compareNumbers(numberA, numberB)); order != 0 {
			return order
		}
	}
	return 0
}

// segment is a piece of a version. Pieces order by rank first.
type segment struct {
	rank     int
	text     string
	fraction bool // a number that orders as text if it, or its rival, starts with 0
}

// The ranks. Lower ones are for the stages before a release, and those in between for patches after it.
const (
	rankEnd    = 0
	rankLetter = 10
	rankNumber = 11
)

func compareSegments(a, b []segment) int {
	end := segment{rank: rankEnd}
	return slices.CompareFunc(append(a, end), append(b, end), func(a, b segment) int {
		asText := a.fraction && b.fraction && (a.text[0] == '0' || b.text[0] == '0')
		if a.rank == rankNumber && b.rank == rankNumber && !asText {
			return compareNumbers(a.text, b.text)
		}
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.text, b.text))
	})
}

// segments cuts a version into numbers and words. rankOf ranks a word, or a
// mark between them; rankEnd drops it. It is told the character before.
func segments(version string, fractions bool, rankOf func(piece string, after rune) int) []segment {
	var all []segment
	var previous rune
	for version != "" {
		next := segment{rank: rankNumber}
		switch first := rune(version[0]); {
		case isDigit(first):
			next.text, version = span(version, isDigit)
			next.fraction = fractions && previous == '.'
		case isLetter(first):
			next.text, version = span(version, isLetter)
			next.rank = rankOf(next.text, previous)
		default:
			next.text, version = version[:1], version[1:]
			next.rank = rankOf(next.text, previous)
		}
		if previous = rune(next.text[0]); next.rank != rankEnd {
			all = append(all, next)
		}
	}
	return all
}

// compareWithRelease orders rpm's and pacman's versions, of which one without a release equals any release.
func compareWithRelease(a, b string, comparePart func(a, b string) int) int {
	epochA, upstreamA, releaseA := splitVersion(a)
	epochB, upstreamB, releaseB := splitVersion(b)
	if releaseA == "" || releaseB == "" {
		releaseA, releaseB = "", ""
	}
	return cmp.Or(compareNumbers(epochA, epochB), comparePart(upstreamA, upstreamB), comparePart(releaseA, releaseB))
}

func compareRPM(a, b string) int {
	rankOf := func(piece string, _ rune) int {
		if isLetter(rune(piece[0])) {
			return rankLetter
		}
		return map[string]int{"~": -1, "^": 1}[piece]
	}
	return compareWithRelease(a, b, func(a, b string) int { return compareSegments(segments(a, false, rankOf), segments(b, false, rankOf)) })
}

// comparePacman follows vercmp(8): 1.0rc < 1.0 < 1.0.a < 1.0.1 < 1.0..1.
func comparePacman(a, b string) int { return compareWithRelease(a, b, comparePacmanPart) }

func comparePacmanPart(a, b string) int {
	isMark := func(r rune) bool { return !isDigit(r) && !isLetter(r) }
	for a != "" && b != "" {
		var marksA, marksB, pieceA, pieceB string
		marksA, a = span(a, isMark)
		marksB, b = span(b, isMark)
		if a == "" || b == "" {
			break
		}
		kind, compare, overOtherKind := isLetter, strings.Compare, -1
		if isDigit(rune(a[0])) {
			kind, compare, overOtherKind = isDigit, compareNumbers, 1
		}
		pieceA, a = span(a, kind)
		pieceB, b = span(b, kind)
		order := compare(pieceA, pieceB)
		if pieceB == "" {
			order = overOtherKind
		}
		if order = cmp.Or(cmp.Compare(len(marksA), len(marksB)), order); order != 0 {
			return order
		}
	}
	// Of what is left over, a letter comes before the end, and all else after it.
	rank := func(rest string) int {
		switch {
		case rest == "":
			return 0
		case isLetter(rune(rest[0])):
			return -1
		}
		return 1
	}
	return cmp.Compare(rank(a), rank(b))
}

// compareAPK follows apk-package(5): 1.0_rc1 < 1.0 < 1.0-r1 < 1.0_p1 < 1.0a < 1.0.1 < 1.01 < 1.1.
// Where apk 2 and 3 disagree, as on 1.010 against 1.02, it follows 3.
func compareAPK(a, b string) int {
	rankOf := func(piece string, after rune) int {
		if isDigit(after) && isLetter(rune(piece[0])) {
			return rankLetter
		}
		return map[string]int{"alpha": -4, "beta": -3, "pre": -2, "rc": -1, "r": 1, "cvs": 2, "svn": 3, "git": 4, "hg": 5, "p": 6}[piece]
	}
	return compareSegments(segments(strings.TrimSuffix(a, "-r0"), true, rankOf), segments(strings.TrimSuffix(b, "-r0"), true, rankOf))
}
