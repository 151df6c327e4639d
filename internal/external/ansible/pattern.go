package ansible

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

const mostHostsInPattern = 100_000

var errTooMany = fmt.Errorf("stands for more than %d hosts", mostHostsInPattern)

// expand returns the names that a pattern stands for, and its port if it has one.
func expand(pattern string) (names []string, port string, err error) {
	isAddress := func(text string) bool {
		_, err := netip.ParseAddr(text)
		return err == nil
	}
	if isAddress(pattern) {
		return []string{pattern}, "", nil
	}
	if colon := strings.LastIndexByte(pattern, ':'); colon > strings.LastIndexByte(pattern, ']') {
		pattern, port = pattern[:colon], pattern[colon+1:]
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return nil, "", errors.New("has a colon, but no port after it")
		}
	}
	if inner := strings.TrimSuffix(strings.TrimPrefix(pattern, "["), "]"); isAddress(inner) {
		return []string{inner}, port, nil
	}
	names = []string{""}
	for {
		before, after, found := strings.Cut(pattern, "[")
		inside, rest, closed := strings.Cut(after, "]")
		if found && !closed || strings.Contains(before, "]") {
			return nil, "", errors.New("has a bracket without its partner")
		}
		values := []string{""}
		if found {
			if values, err = expandRange(inside); err != nil {
				return nil, "", err
			}
		}
		if int64(len(names))*int64(len(values)) > mostHostsInPattern {
			return nil, "", errTooMany
		}
		var longer []string
		for _, name := range names {
			for _, value := range values {
				longer = append(longer, name+before+value)
			}
		}
		if names, pattern = longer, rest; !found {
			return names, port, nil
		}
	}
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// expandRange reads first:last[:step], of numbers or of letters.
func expandRange(text string) ([]string, error) {
	bad := fmt.Errorf("has the range [%s], which is not like [01:20], [a:f] or [0:10:2]", text)
	parts := strings.Split(text, ":")
	if len(parts) == 2 {
		parts = append(parts, "1")
	}
	if len(parts) != 3 {
		return nil, bad
	}
	if parts[0] == "" {
		parts[0] = "0"
	}
	alphabetic := len(parts[0]) == 1 && strings.Contains(letters, parts[0])
	var numbers [3]int
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 30)
		if numbers[i] = int(n); alphabetic && i < 2 {
			numbers[i], err = strings.Index(letters, part), nil
		}
		if err != nil || numbers[i] < 0 || alphabetic && i < 2 && len(part) != 1 {
			return nil, bad
		}
	}
	first, last, step, width := numbers[0], numbers[1], numbers[2], 0
	if len(parts[0]) > 1 && parts[0][0] == '0' {
		width = len(parts[0])
	}
	switch {
	case first > last || step == 0 || width > 0 && len(parts[1]) != width:
		return nil, bad
	case (last-first)/step >= mostHostsInPattern:
		return nil, errTooMany
	}
	var values []string
	for n := first; n <= last; n += step {
		if alphabetic {
			values = append(values, letters[n:n+1])
		} else {
			values = append(values, fmt.Sprintf("%0*d", width, n))
		}
	}
	return values, nil
}
