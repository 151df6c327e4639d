package secret

import "strings"

// HideInDiff masks a unified diff of a file that holds secrets. What the file held before is not known, and any of it may
// be a former secret. So a removed line is shown only if it sets something that the diff sets again, and to no secret.
func (s *Set) HideInDiff(diff string) string {
	lines := strings.Split(s.HideByLine(diff), "\n")
	public := map[string]bool{}
	for _, line := range lines {
		if added, ok := strings.CutPrefix(line, "+"); ok && nameIn(added) != "" {
			wasPublic, seen := public[nameIn(added)]
			public[nameIn(added)] = (wasPublic || !seen) && !strings.Contains(added, Mask)
		}
	}
	for i, line := range lines {
		removed, ok := strings.CutPrefix(line, "-")
		if !ok || i == 0 || strings.TrimSpace(removed) == "" {
			continue
		}
		if isPublic, isSet := public[nameIn(removed)]; !isSet {
			lines[i] = "-" + Mask
		} else if !isPublic {
			lines[i] = "-" + nameIn(removed) + Mask
		}
	}
	return strings.Join(lines, "\n")
}

// HideByLine is [Set.Hide] for a text whose lines must stay apart, and keep a diff's signs, where a secret runs over several.
func (s *Set) HideByLine(text string) string {
	var parts []span
	for _, found := range s.find(text) {
		start := found.start
		for line := range strings.Lines(text[found.start:found.end]) {
			part := span{start, start + len(strings.TrimSuffix(line, "\n"))}
			if (start == 0 || text[start-1] == '\n') && strings.ContainsAny(line[:1], "+- ") {
				part.start++ // the sign
			}
			if start += len(line); part.start < part.end {
				parts = append(parts, part)
			}
		}
	}
	return hideInURLs(masked(text, parts))
}

// nameIn returns the start of a line such as "port = 80", up to the end of its first word, or "" if it is all one word.
func nameIn(line string) string {
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	end := strings.IndexAny(line[indent:], "=: \t")
	if end < 0 {
		return ""
	}
	return line[:indent+end+1]
}
