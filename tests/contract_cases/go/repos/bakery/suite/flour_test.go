package suite

import (
	"testing"

	"example.com/bakery/flour"
)

func (orders) TestSacks(t *testing.T) {
	if flour.Sacks(26) != 2 {
		t.Fail()
	}
}
