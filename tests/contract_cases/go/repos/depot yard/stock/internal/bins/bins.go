//go:build !plan9

package bins

import "fmt"

func Name(number int) string {
	return fmt.Sprintf("bin %02d", number)
}

// Describe has a mistake that go vet reports.
func Describe(name string) string {
	return fmt.Sprintf("bin %d", name)
}
