// Package sampler draws pseudo-experiments from keyed random streams, and spreads the work over goroutines and shards.
package sampler

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// Key names the random streams of one ensemble. A toy's stream is a pure
// function of the seed, the ensemble's name and the toy's index.
type Key struct{ block cipher.Block }

// NewKey returns the key of an ensemble.
func NewKey(seed uint64, ensemble string) Key {
	sum := sha256.Sum256(fmt.Appendf(nil, "toymc %d %s", seed, ensemble))
	block, _ := aes.NewCipher(sum[:16]) // it fails only on a key of the wrong length
	return Key{block}
}

// Stream is the random numbers of one toy: a PCG generator whose 128-bit state is the toy's index, encrypted.
type Stream struct {
	*rand.Rand
	pcg   rand.PCG
	state [16]byte
}

// NewStream returns a stream, which must be started before use.
func NewStream() *Stream {
	s := &Stream{}
	s.Rand = rand.New(&s.pcg)
	return s
}

// Start moves to the beginning of a toy's stream.
func (s *Stream) Start(key Key, toy int64) {
	s.state = [16]byte{}
	binary.LittleEndian.PutUint64(s.state[:], uint64(toy))
	key.block.Encrypt(s.state[:], s.state[:])
	s.pcg.Seed(binary.LittleEndian.Uint64(s.state[:]), binary.LittleEndian.Uint64(s.state[8:]))
}

// Uniform returns a number strictly between 0 and 1.
func (s *Stream) Uniform() float64 { return (float64(int64(s.pcg.Uint64()>>12)) + 0.5) * 0x1p-52 }
