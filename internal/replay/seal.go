package replay

import "math/rand/v2"

// Servers echo credentials in their lists, so a recording is encrypted as a catalog is. The crypto packages cannot be
// imported here. ChaCha8, the one cryptographic primitive that can, serves as both the hash and the stream cipher.

// generator is shared, since each local one would be on the heap.
var generator rand.ChaCha8

// A digest is a key or a tag.
type digest [32]byte

// with returns a one-way function of d and the texts. Each block of input reseeds the generator, together with its
// last output. A text's length comes first, so that no two lists give the same blocks.
func (d digest) with(texts ...string) digest {
	absorb := func(block string) {
		for at := range len(block) {
			d[at] ^= block[at]
		}
		generator.Seed(d)
		for at := 0; at < len(d); at += 8 {
			putNumber(d[at:], generator.Uint64())
		}
	}
	for _, text := range texts {
		var length [8]byte
		putNumber(length[:], uint64(len(text)))
		absorb(string(length[:]))
		for ; len(text) > len(d); text = text[len(d):] {
			absorb(text[:len(d)])
		}
		absorb(text)
	}
	return d
}

// seal encrypts plain in place, and returns it after its tag. The tag is also the nonce, as in the SIV mode.
func (d digest) seal(plain []byte) []byte {
	tag := d.with("tag", asText(plain))
	d.crypt(tag, plain)
	return append(tag[:], plain...)
}

// open decrypts in place. It reports false for anything that seal did not make with this key.
func (d digest) open(sealed []byte) (plain []byte, ok bool) {
	if len(sealed) < len(d) {
		return nil, false
	}
	tag, plain := digest(sealed), sealed[len(d):]
	d.crypt(tag, plain)
	return plain, d.with("tag", asText(plain)) == tag
}

func (d digest) crypt(tag digest, data []byte) {
	generator.Seed(d.with("stream", string(tag[:])))
	var word uint64
	for at := range data {
		if at%8 == 0 {
			word = generator.Uint64()
		}
		data[at] ^= byte(word)
		word >>= 8
	}
}

// number returns the first eight bytes.
func (d digest) number() (n uint64) {
	for _, b := range d[:8] {
		n = n<<8 | uint64(b)
	}
	return n
}

func putNumber(into []byte, n uint64) {
	_ = into[7]
	into[0], into[1], into[2], into[3] = byte(n), byte(n>>8), byte(n>>16), byte(n>>24)
	into[4], into[5], into[6], into[7] = byte(n>>32), byte(n>>40), byte(n>>48), byte(n>>56)
}
