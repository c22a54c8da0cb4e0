package bakery

var Proofed = proofed

func Dozen() int { return 12 }
