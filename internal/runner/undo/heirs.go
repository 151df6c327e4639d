package undo

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A rollback that makes a file anew gives it another inode, by which an earlier run would not know it.
// So beside each journal is a file with this suffix, which has a line for each file that a rollback has put back since.
const (
	heirsSuffix = ".inodes"
	heirLine    = "%d %d is %d %d\n" // the number and time of birth, as it was and as it is
)

func heirsFile(journal string) string {
	return strings.TrimSuffix(journal, filepath.Ext(journal)) + heirsSuffix
}

// heirs says what has become of inodes. It ignores their devices, as sameFile does.
type heirs struct {
	of    map[inode][]inode
	files []*os.File // to which news is added
}

func (i inode) anywhere() inode { return inode{Number: i.Number, Born: i.Born} }

// loadHeirs reads what is known for a journal. Without it, hard links come back as copies, with a warning.
func (s Store) loadHeirs(j *Journal) heirs {
	h := heirs{of: map[inode][]inode{}}
	all, _ := s.list()
	for _, k := range all {
		if file, err := os.OpenFile(heirsFile(k.path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			h.files = append(h.files, file)
		}
	}
	content, _ := os.ReadFile(heirsFile(j.file.Name()))
	for line := range strings.Lines(string(content)) {
		var was, is inode
		if _, err := fmt.Sscanf(line, heirLine, &was.Number, &was.Born, &is.Number, &is.Born); err == nil {
			h.of[was] = append(h.of[was], is)
		}
	}
	return h
}

// add notes that a file has been put back.
func (h heirs) add(was, is inode) {
	h.of[was.anywhere()] = append(h.of[was.anywhere()], is.anywhere())
	for _, file := range h.files {
		fmt.Fprintf(file, heirLine, was.Number, was.Born, is.Number, is.Born)
	}
}

func (h heirs) close() {
	for _, file := range h.files {
		_ = file.Close() // see loadHeirs
	}
}

// lineage returns the inode of a saved file, and those that have taken its place.
func (h heirs) lineage(saved *image) []inode {
	all := []inode{saved.Inode.anywhere()}
	for i := 0; i < len(all); i++ {
		for _, heir := range h.of[all[i]] {
			if !slices.Contains(all, heir) {
				all = append(all, heir)
			}
		}
	}
	return all
}

// isStill reports whether a file is the one that was saved, or stands for it.
func (h heirs) isStill(have, saved *image) bool {
	return have.isFile() && saved.isFile() && slices.Contains(h.lineage(saved), have.Inode.anywhere())
}
