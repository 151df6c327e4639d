package topfile

import "slices"

// Merged is the sections of several top files, one for each saltenv, in the order first seen.
type Merged []Section

// Has reports whether a saltenv has any target yet.
func (m Merged) Has(saltenv string) bool { return m.index(saltenv) >= 0 }

func (m Merged) index(saltenv string) int {
	return slices.IndexFunc(m, func(s Section) bool { return s.Saltenv == saltenv })
}

// Add lays a section over the same saltenv's. A target that is in both keeps
// its place and holds what combine returns.
func (m *Merged) Add(section Section, combine func(earlier, later *Entry) *Entry) {
	if len(section.Entries) == 0 {
		return
	}
	i := m.index(section.Saltenv)
	if i < 0 {
		*m = append(*m, section)
		return
	}
	entries := slices.Clone((*m)[i].Entries)
	places := make(map[string]int, len(entries))
	for place, entry := range entries {
		places[entry.Target] = place
	}
	for _, entry := range section.Entries {
		if place, ok := places[entry.Target]; ok {
			entries[place] = combine(entries[place], entry)
		} else {
			entries = append(entries, entry)
		}
	}
	(*m)[i].Entries = entries
}

// Replace keeps the later of two entries.
func Replace(_, later *Entry) *Entry { return later }

// Join keeps the SLS of both entries, and the later one's matcher if it names one.
func Join(earlier, later *Entry) *Entry {
	joined := *earlier
	joined.Items = slices.Clone(earlier.Items)
	if later.Matcher != "" {
		joined.Matcher = later.Matcher
		joined.parseTarget()
	}
	for _, item := range later.Items {
		same := func(other Item) bool { return other.Name == item.Name && other.Saltenv == item.Saltenv }
		if item.Subfilter != nil || !slices.ContainsFunc(earlier.Items, same) {
			joined.Items = append(joined.Items, item)
		}
	}
	return &joined
}
