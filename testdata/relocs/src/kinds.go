package main

// Each width of access, floating-point data, a table of functions and a closure.

var (
	bytes     [40]int8
	halves    [40]int16
	words     [40]int32
	longs     [40]int64
	fractions [8]float64
	steps     = []func(int) int{pick, eachWidth, storeEach}
	inside    = &longs[7]
)

//go:noinline
func eachWidth(n int) int {
	return int(bytes[33]) + int(halves[33]) + int(words[33]) + int(longs[33]) + int(fractions[5]) + n
}

//go:noinline
func storeEach(n int) int {
	bytes[31], halves[31], words[31], longs[31], fractions[2] = 1, 0x1234, 0x11223344, int64(n), float64(n)
	return int(*inside)
}

//go:noinline
func counter(n int) func() int { return func() int { n++; return steps[n%3](n) } }

func init() { println(counter(1)()) }
