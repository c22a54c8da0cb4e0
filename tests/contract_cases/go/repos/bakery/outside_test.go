package bakery_test

import (
	. "strings"
	"testing"

	"example.com/bakery"
)

func bakersDozen() int { return bakery.Dozen() + 1 }

func TestProofed(t *testing.T) {
	if !bakery.Proofed(45) || ToUpper("a") != "A" {
		t.Fail()
	}
}
