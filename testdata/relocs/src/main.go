package main

var table = [4]int{2, 3, 5, 7}
var interior = &table[2]
var narrow [40]int16

//go:noinline
func pick(n int) int { narrow[33]++; return table[n&3] + *interior }

func main() { println("folded string", pick(1)) }
