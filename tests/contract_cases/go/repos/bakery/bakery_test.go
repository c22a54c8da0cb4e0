package bakery

import (
	"fmt"
	"image"
	"image/png"
	"os"
	"sort"
	"strings"
	"testing"
)

var season string

func init() { season = "winter" }

func TestMain(m *testing.M) {
	Batch = 12
	Trays(1)
	status := m.Run()
	Trays(0)
	os.Exit(status)
}

type order struct{ rolls int }

func (o order) trays() int { return Trays(o.rolls) }

type rush struct {
	order
	rolls int
}

func rolls(dozens int) int { return dozens * Dozen() }

func traysFor(dozens int) int {
	made := rush{order: order{rolls: rolls(dozens)}, rolls: 0}
	return made.order.trays()
}

func shout(word string) string {
	sort := struct{ Name string }{word}
	return strings.ToUpper(sort.Name)
}

func assert(t *testing.T, ok bool) {
	t.Helper()
	if !ok {
		t.Fatal("not so")
	}
}

func errors() int { return 0 }

func min(a, b int) int {
	if a < b {
		return a
	}
	return b
}

func (l *Loaf) halve() { l.Grams /= 2 }

func halved(grams int) int {
	loaf := NewLoaf(grams)
	loaf.halve()
	return loaf.Grams
}

var everyCase = []func(*testing.T){TestTrays}

// TestTrays holds the secret expectation.
func TestTrays(t *testing.T) {
	assert(t, traysFor(2) == 2 && sort.IntsAreSorted(nil))
}

func TestPicture(t *testing.T) {
	assert(t, png.Encode(&strings.Builder{}, image.NewGray(image.Rect(0, 0, 1, 1))) == nil)
}

func TestWrong(t *testing.T) { assert(t, proofed(1)) }

func BenchmarkTrays(b *testing.B) { Trays(b.N) }

func FuzzTrays(f *testing.F) {
	f.Add(1)
	f.Fuzz(func(t *testing.T, n int) { Trays(n) })
}

func ExampleTrays() {
	fmt.Println(Trays(13))
	// Output: 2
}
