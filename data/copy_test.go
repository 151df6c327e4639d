package data_test

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestCopiesOfALargeMapChangeApart(t *testing.T) {
	original := data.MakeMap(20)
	for i := range 20 {
		original.Set(i, i)
	}
	grown, shrunk := original.Copy(), original.Copy()
	grown.Set("new", 1)
	shrunk.Delete(0)
	original.Set("late", 2)
	got := data.NewList(grown.Get("new"), grown.Has("late"), grown.Get(5), shrunk.Has("new"), shrunk.Get(5), original.Has("new"), original.Get(0), original.Get("late"))
	if want := "[1, False, 5, False, 5, False, 0, 2]"; got.String() != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
