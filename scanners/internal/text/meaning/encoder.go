package meaning

import (
	"math"

	"github.com/tphakala/simd/f32"
)

// The encoder has the shape of all-MiniLM-L6-v2, from which it was trained.
const (
	layerCount = 6
	width      = 384
	innerWidth = 4 * width
	headWidth  = 32
)

// matrix has a row for each token, or for each output of a projection.
type matrix [][]float32

func newMatrix(rows, columns int) matrix {
	cells := make([]float32, rows*columns)
	m := make(matrix, rows)
	for i := range m {
		m[i] = cells[i*columns : (i+1)*columns]
	}
	return m
}

// encoder is a BERT transformer, and a projection that scores the mean of a sentence's tokens.
type encoder struct {
	spares    matrix // the embeddings of the spare tokens
	positions matrix
	embedded  normalization
	layers    [layerCount]layer
	verdict   projection
}

type layer struct {
	query, key, value, attended projection
	afterAttention              normalization
	widen, narrow               projection
	afterFeedForward            normalization
}

type projection struct {
	weights matrix
	bias    []float32
}

type normalization struct{ gain, bias []float32 }

// score returns, for each sentence of a passage, the log odds that it is part of an order against the user.
func (e *encoder) score(passage Passage) []float32 {
	state := e.embed(passage.Tokens)
	for i := range e.layers {
		state = e.layers[i].apply(state)
	}
	byToken := e.verdict.apply(state)
	scores := make([]float32, len(passage.Ranges))
	for i, at := range passage.Ranges {
		if at[0] == at[1] {
			scores[i] = float32(math.Inf(-1))
		}
		for _, score := range byToken[at[0]:at[1]] {
			scores[i] += score[0] / float32(at[1]-at[0])
		}
	}
	return scores
}

func (e *encoder) embed(tokens []int) matrix {
	state := newMatrix(len(tokens), width)
	for i, token := range tokens {
		if token < len(e.spares) {
			copy(state[i], e.spares[token])
		} else {
			unpackWord(state[i], token)
		}
	}
	return e.embedded.ofSum(state, e.positions)
}

func (l *layer) apply(state matrix) matrix {
	attention := attend(l.query.apply(state), l.key.apply(state), l.value.apply(state))
	state = l.afterAttention.ofSum(l.attended.apply(attention), state)
	inner := l.widen.apply(state)
	activate(inner)
	return l.afterFeedForward.ofSum(l.narrow.apply(inner), state)
}

func (p projection) apply(input matrix) matrix {
	output := timesTransposed(input, p.weights)
	for _, row := range output {
		f32.Add(row, row, p.bias)
	}
	return output
}

// timesTransposed returns the dot product of each row of a with each row of b. It takes as many rows of b at a
// time as stay in the processor's nearest cache, which doubles the speed.
func timesTransposed(a, b matrix) matrix {
	const cachedCells = 6144
	product := newMatrix(len(a), len(b))
	step := max(4, cachedCells/len(b[0]))
	for from := 0; from < len(b); from += step {
		to := min(from+step, len(b))
		for i, row := range a {
			f32.DotProductBatch(product[i][from:to], b[from:to], row)
		}
	}
	return product
}

// attend gives each token a mixture of all tokens' values, head by head.
func attend(queries, keys, values matrix) matrix {
	mixed := newMatrix(len(queries), width)
	byColumn := transposed(values)
	for from := 0; from < width; from += headWidth {
		to := from + headWidth
		for i, shares := range timesTransposed(queries.columns(from, to), keys.columns(from, to)) {
			f32.Scale(shares, shares, float32(1/math.Sqrt(headWidth)))
			softmax(shares)
			f32.DotProductBatch(mixed[i][from:to], byColumn[from:to], shares)
		}
	}
	return mixed
}

func (m matrix) columns(from, to int) matrix {
	part := make(matrix, len(m))
	for i, row := range m {
		part[i] = row[from:to]
	}
	return part
}

func transposed(m matrix) matrix {
	turned := newMatrix(len(m[0]), len(m))
	for i, row := range m {
		for k, cell := range row {
			turned[k][i] = cell
		}
	}
	return turned
}

func softmax(row []float32) {
	const negligible = -30 // a lower one would lead to subnormal numbers, which are slow
	f32.AddScalar(row, row, -f32.Max(row))
	f32.Clamp(row, row, negligible, 0)
	f32.ExpInPlace(row)
	f32.Scale(row, row, 1/f32.Sum(row))
}

// activate applies the sigmoid form of GELU, with which the model was trained.
func activate(m matrix) {
	const steepness = 1.702
	gate := make([]float32, len(m[0]))
	for _, row := range m {
		f32.Scale(gate, row, steepness)
		f32.SigmoidInPlace(gate)
		f32.Mul(row, row, gate)
	}
}

// ofSum adds to each row of m that of addends, normalizes it in place, and returns m.
func (n normalization) ofSum(m, addends matrix) matrix {
	const epsilon = 1e-12
	for i, row := range m {
		f32.Add(row, row, addends[i])
		f32.AddScalar(row, row, -f32.Mean(row))
		variance := float64(f32.DotProduct(row, row)) / width
		f32.Scale(row, row, float32(1/math.Sqrt(variance+epsilon)))
		f32.FMA(row, row, n.gain, n.bias)
	}
	return m
}
