// Spends a moment in grind, under roomy, launch and main. Go writes .debug_frame, compressed, and no .eh_frame.
package main

var sink uint64

//go:noinline
func grind() {
	for i := uint64(0); i < 300000000; i++ {
		sink += i
	}
}

//go:noinline
func roomy() { grind(); sink++ }

//go:noinline
func launch() { roomy(); sink++ }

func main() { launch() }
