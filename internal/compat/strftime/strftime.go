// Package strftime formats times as Python does on Linux, in the C locale.
// Go's layouts lack week numbers, and would read the format's other text as fields.
package strftime

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Format expands the % directives of a format. One that it does not know stays as it is.
func Format(t time.Time, format string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		if b.WriteString(before); !found {
			return b.String()
		}
		rest := strings.TrimLeft(after, "-_0^")
		if rest == "" {
			return b.String() + "%" + after
		}
		flags := after[:len(after)-len(rest)]
		b.WriteString(directive(t, flags, rest[:1]))
		format = rest[1:]
	}
}

func directive(t time.Time, flags, letter string) string {
	if n, digits, fill := number(t, letter); digits > 0 {
		switch {
		case strings.Contains(flags, "-"):
			digits = 0
		case strings.Contains(flags, "_"):
			fill = ""
		case strings.Contains(flags, "0"):
			fill = "0"
		}
		return fmt.Sprintf("%"+fill+"*d", digits, n)
	}
	text := "%" + flags + letter
	if layout, ok := map[string]string{
		"a": "Mon", "A": "Monday", "b": "Jan", "h": "Jan", "B": "January", "p": "PM", "P": "pm", "z": "-0700", "Z": "MST",
		"c": time.ANSIC, "D": "01/02/06", "x": "01/02/06", "F": time.DateOnly, "T": time.TimeOnly, "X": time.TimeOnly,
		"R": "15:04", "r": "03:04:05 PM", "n": "\n", "t": "\t", "%": "%",
	}[letter]; ok {
		text = t.Format(layout)
	} else if letter == "s" {
		text = strconv.FormatInt(t.Unix(), 10)
	}
	if strings.Contains(flags, "^") {
		return strings.ToUpper(text)
	}
	return text
}

// number returns the value of a numeric directive, or no digits for any other.
func number(t time.Time, letter string) (n, digits int, fill string) {
	isoYear, isoWeek := t.ISOWeek()
	fromMonday, hour := (int(t.Weekday())+6)%7, (t.Hour()+11)%12+1
	field := map[string][2]int{
		"Y": {t.Year(), 1}, "y": {t.Year() % 100, 2}, "C": {t.Year() / 100, 2}, "m": {int(t.Month()), 2},
		"d": {t.Day(), 2}, "e": {t.Day(), 2}, "j": {t.YearDay(), 3},
		"H": {t.Hour(), 2}, "k": {t.Hour(), 2}, "I": {hour, 2}, "l": {hour, 2},
		"M": {t.Minute(), 2}, "S": {t.Second(), 2}, "f": {t.Nanosecond() / 1000, 6},
		"w": {int(t.Weekday()), 1}, "u": {fromMonday + 1, 1}, "G": {isoYear, 1}, "g": {isoYear % 100, 2}, "V": {isoWeek, 2},
		"U": {(t.YearDay() + 6 - int(t.Weekday())) / 7, 2}, "W": {(t.YearDay() + 6 - fromMonday) / 7, 2},
	}[letter]
	if !strings.Contains("ekl", letter) {
		fill = "0"
	}
	return field[0], field[1], fill
}
