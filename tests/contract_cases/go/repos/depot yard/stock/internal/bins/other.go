//go:build plan9

package bins

func Name(number int) string {
	return "bin"
}
