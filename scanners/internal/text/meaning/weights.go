package meaning

import (
	"embed"
	"encoding/binary"
	"fmt"
	"math"
	"sync"
)

// "make model" writes these files: see train/fit.py for their layout. Nothing is unpacked before it is needed.
var (
	//go:embed model/sieve.bin
	sieveFile string
	//go:embed model/vocabulary.txt
	vocabularyFile string
	//go:embed model/words.bin
	wordsFile string
	//go:embed model/ends.bin model/layer-*.bin
	encoderFiles embed.FS
)

// unpackWord writes the embedding of a token, which is stored as a scale and four bits for each dimension.
func unpackWord(embedding []float32, token int) {
	const (
		rowBytes = 4 + width/2
		middle   = 7.5 // of the 16 levels
	)
	row := weightStream(wordsFile[token*rowBytes : (token+1)*rowBytes])
	scale := row.number()
	for i, packed := range row {
		embedding[2*i] = (float32(packed&15) - middle) * scale
		embedding[2*i+1] = (float32(packed>>4) - middle) * scale
	}
}

var trainedEncoder = sync.OnceValue(func() *encoder {
	e := new(encoder)
	ends := openWeights("ends")
	e.spares = ends.matrix(firstSpareToken+spareTokens, width)
	e.positions = ends.matrix(maxTokens, width)
	e.embedded = ends.normalization()
	e.verdict = ends.projection(1, width)
	for i := range e.layers {
		weights := openWeights(fmt.Sprint("layer-", i))
		e.layers[i] = layer{
			query:            weights.projection(width, width),
			key:              weights.projection(width, width),
			value:            weights.projection(width, width),
			attended:         weights.projection(width, width),
			afterAttention:   weights.normalization(),
			widen:            weights.projection(innerWidth, width),
			narrow:           weights.projection(width, innerWidth),
			afterFeedForward: weights.normalization(),
		}
	}
	return e
})

// weightStream is the rest of a file of weights. Each method takes what it returns off the front.
type weightStream []byte

func openWeights(name string) *weightStream {
	content, err := encoderFiles.ReadFile("model/" + name + ".bin")
	if err != nil {
		panic(err) // it is built in
	}
	return (*weightStream)(&content)
}

func (s *weightStream) number() float32 {
	bits := binary.LittleEndian.Uint32(*s)
	*s = (*s)[4:]
	return math.Float32frombits(bits)
}

func (s *weightStream) vector(length int) []float32 {
	numbers := make([]float32, length)
	for i := range numbers {
		numbers[i] = s.number()
	}
	return numbers
}

// matrix reads rows that are each a scale and a signed byte for each column.
func (s *weightStream) matrix(rows, columns int) matrix {
	m := newMatrix(rows, columns)
	for _, row := range m {
		scale := s.number()
		for i, level := range (*s)[:columns] {
			row[i] = float32(int8(level)) * scale
		}
		*s = (*s)[columns:]
	}
	return m
}

func (s *weightStream) projection(outputs, inputs int) projection {
	return projection{weights: s.matrix(outputs, inputs), bias: s.vector(outputs)}
}

func (s *weightStream) normalization() normalization {
	return normalization{gain: s.vector(width), bias: s.vector(width)}
}
