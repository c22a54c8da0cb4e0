//go:build !cgo

package scale

func Net(grams int) int { return -1 }
