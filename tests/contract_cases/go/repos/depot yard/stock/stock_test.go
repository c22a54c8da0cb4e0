package stock

import (
	"os"
	"testing"
)

func ownHelper() int { return Share(6, 2) }

func TestMain(m *testing.M) {
	ownHelper()
	os.Exit(m.Run())
}
