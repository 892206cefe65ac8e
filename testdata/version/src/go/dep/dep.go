package dep

func Greet() { println("hello") }
