// Package stock counts what is on the shelves.
package stock

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// Shelves is worked out when the package is loaded.
var Shelves = ShelvesFor(95)

func ShelvesFor(items int) int { return (items + 9) / 10 }

// Counter says how many there are of an article.
type Counter interface{ Count(article string) int }

// Ledger holds a count for each article.
type Ledger map[string]int

func (l Ledger) Count(article string) int {
	return l[strings.ToLower(article)]
}

func InStock(counter Counter, article string) bool { return counter.Count(article) > 0 }

// Pile is a stack of anything.
type Pile[T any] struct{ items []T }

func (p *Pile[T]) Take() (item T, ok bool) {
	if len(p.items) == 0 {
		return
	}
	item, p.items = p.items[len(p.items)-1], p.items[:len(p.items)-1]
	return item, true
}

func Audit() {}

func Share(items, people int) int {
	if people < 0 {
		return 0
	}
	return items / people
}

func Grade(count int) string {
	var grade string
	switch {
	// Nothing at all.
	case count == 0:
		grade = "out"
	default:
		if count < 5 {
			grade = "low"
		} else if count < 50 {
			grade = "fine"
		} else {
			grade = strings.Join(
				[]string{"over", "full"},
				"",
			)
		}
	}
	return grade
}

// FirstFull finds the first row that has no empty place. It has labels, and `:=` assigns to its result.
func FirstFull(rows []string, from string) (index int, err error) {
	defer func() {
		if err != nil {
			index = -1
		}
	}()
	start, err := strconv.Atoi(from)
	if err != nil {
		return
	}
rows:
	for index = start; index < len(rows); index++ {
		for _, place := range rows[index] {
			if place == '.' {
				continue rows
			}
		}
		return
	}
	return 0, errors.New(rows[0] + from)
}

// Rescue is to be deferred. It only works if it calls recover itself.
func Rescue(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("rescued: %v", cause)
	}
}

// Restock has mutants that loop, recurse or wait without end.
func Restock(have, want int) int {
	if want > 100 {
		return Restock(have, 100)
	}
	var done sync.WaitGroup
	done.Add(1)
	go func() {
		for have < want {
			have += 10
		}
		done.Done()
	}()
	done.Wait()
	return have
}
