package main

import (
	"fmt"
	"os"

	"example.com/depot/stock"
)

func main() {
	fmt.Println(stock.Grade(len(os.Args)))
}

func demand(count int) {
	if count < 0 {
		os.Exit(7)
	}
}
