//go:build steam

package oven

import "testing"

const manyBursts = 9

func TestSteam(t *testing.T) {
	if Humidity(manyBursts) != 100 {
		t.Fail()
	}
}
