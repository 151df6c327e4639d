package output

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/format/printable"
)

const digits = "0123456789"

// CompareIDs orders host ids as people do: web2 before web10.
func CompareIDs(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		order := cmp.Compare(x[0], y[0])
		if restX != x && restY != y {
			m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
			order = cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n))
		} else {
			restX, restY = x[1:], y[1:]
		}
		if x, y = restX, restY; order == 0 && (x == "") != (y == "") {
			order = cmp.Compare(len(x), len(y))
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(a, b)
}

// Up to this many ids are each written out, so that a search of a log finds them.
const mostSpelledOut = 20

// Names returns printable names for a set of hosts, in order. In a large
// set, ids that count up share one name, such as web[01-40].example.com.
func Names(ids []string) []string {
	ids = slices.SortedFunc(slices.Values(ids), CompareIDs)
	var names []string
	for i := 0; i < len(ids); {
		name, length := ids[i], 1
		if len(ids) > mostSpelledOut {
			name, length = leadingRange(ids[i:])
		}
		names = append(names, printable.Line(name))
		i += length
	}
	return names
}

// leadingRange names the ids at the start that differ only by counting up, if there are three or more.
func leadingRange(ids []string) (name string, length int) {
	first := ids[0]
	for end := len(first); ; {
		if end = strings.LastIndexAny(first[:end], digits) + 1; end == 0 {
			return first, 1
		}
		prefix, suffix := strings.TrimRight(first[:end], digits), first[end:]
		number := first[len(prefix):end]
		start, err := strconv.Atoi(number)
		nth := func(n int) string { return fmt.Sprintf("%0*d", len(number), start+n) }
		length = 1
		for err == nil && length < len(ids) && ids[length] == prefix+nth(length)+suffix {
			length++
		}
		if length >= 3 {
			return prefix + "[" + number + "-" + nth(length-1) + "]" + suffix, length
		}
		end = len(prefix)
	}
}
