package vec

import (
	"os"
	"sync"

	"golang.org/x/sys/cpu"
)

// ISA is a set of kernels.
type ISA int

// The sets of kernels, narrowest first.
const (
	PlainGo ISA = iota
	AVX2
	AVX512
)

func (isa ISA) String() string { return [...]string{"go", "avx2", "avx512"}[isa] }

// Active returns the widest set that the processor has, or a narrower one
// named by the environment variable TOYMC_KERNELS.
func Active() ISA { return active() }

var active = sync.OnceValue(func() ISA {
	for isa := range widest() {
		if isa.String() == os.Getenv("TOYMC_KERNELS") {
			return isa
		}
	}
	return widest()
})

func widest() ISA {
	switch {
	case !hasAssembly || !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return PlainGo
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ:
		return AVX512
	}
	return AVX2
}
