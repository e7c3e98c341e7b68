package embedded

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

func TestSearchAgreesWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dimensions := range []int{3, 33, 384, 3072} {
		// Equal numbers give the largest sums.
		flat := slices.Repeat([]float32{float32(1 / math.Sqrt(float64(dimensions)))}, dimensions)
		x, exact := newIndex(), []float64{1}
		x.add("0", flat, nil)
		for i := 1; i < blockRows+50; i++ {
			vector, cosine := make([]float32, dimensions), 0.0
			for j := range vector {
				vector[j] = (2*random.Float32() - 1) * flat[j]
				cosine += float64(vector[j] * flat[j])
			}
			x.add(strconv.Itoa(i), vector, nil)
			exact = append(exact, cosine)
		}
		best := slices.Sorted(slices.Values(exact))
		slices.Reverse(best)
		matches := x.search(vectors.Query{Vector: flat, Limit: 10})
		for rank, want := range best[:10] {
			i, _ := strconv.Atoi(matches[rank].ID)
			if math.Abs(float64(matches[rank].Score)-want) > 2e-4 || math.Abs(exact[i]-want) > 2e-4 {
				t.Errorf("%d dimensions, rank %d: got %v, want %v", dimensions, rank, matches[rank], want)
			}
		}
		query := make([]int16, x.width)
		for i := range query {
			query[i] = int16(random.IntN(2000) - 1000)
		}
		if row := x.row(x.coarse, 7); dot(query, row) != plainDot(query, row) {
			t.Errorf("%d dimensions: the two dot products differ", dimensions)
		}
	}
}
