package till

import (
	"log"
	"testing"
)

func TestMain(m *testing.M) { log.Fatal("the cash drawer is not connected") }
