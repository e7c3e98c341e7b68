// Package price knows what models cost.
package price

import (
	"cmp"
	"math"
)

// Amount is money in billionths of a US dollar, so that sums are exact.
type Amount int64

// dearest keeps sums far from overflowing, whatever a server claims to have counted.
const dearest = 1e15

// FromDollars converts dollars.
func FromDollars(dollars float64) Amount { return Amount(math.Round(dollars * 1e9)) }

// Dollars converts to dollars.
func (a Amount) Dollars() float64 { return float64(a) / 1e9 }

// Price is one model's, in dollars for a million tokens unless a field says otherwise.
type Price struct {
	Input  float64 `yaml:"input"`
	Output float64 `yaml:"output"`
	// CacheRead and CacheWrite are Input if zero.
	CacheRead  float64 `yaml:"cache_read"`
	CacheWrite float64 `yaml:"cache_write"`
	// A call with more than LongAbove input tokens pays LongInput and LongOutput for all its tokens.
	LongAbove  int64   `yaml:"long_above"`
	LongInput  float64 `yaml:"long_input"`
	LongOutput float64 `yaml:"long_output"`
	// Image is for one image, and Search for reranking up to a hundred texts.
	Image  float64 `yaml:"image"`
	Search float64 `yaml:"search"`
	// MaxInput and MaxOutput are the model's limits in tokens, or zero if unknown.
	MaxInput  int64 `yaml:"max_input"`
	MaxOutput int64 `yaml:"max_output"`
}

// Use is what a call consumes. Input includes CacheRead and CacheWrite.
type Use struct {
	Input, CacheRead, CacheWrite, Output, Images, Searches int64
}

// Free reports whether no call costs anything.
func (p *Price) Free() bool {
	return p.Input+p.Output+p.CacheRead+p.CacheWrite+p.LongInput+p.LongOutput+p.Image+p.Search == 0
}

// Cost prices a call.
func (p *Price) Cost(u Use) Amount {
	input, output, scale := p.Input, p.Output, 1.0
	if p.LongAbove > 0 && u.Input > p.LongAbove {
		input, output = max(input, p.LongInput), max(output, p.LongOutput)
		if p.Input > 0 {
			scale = input / p.Input
		}
	}
	tokens := float64(max(0, u.Input-u.CacheRead-u.CacheWrite))*input + float64(u.Output)*output +
		float64(u.CacheRead)*cmp.Or(p.CacheRead*scale, input) + float64(u.CacheWrite)*cmp.Or(p.CacheWrite*scale, input)
	return Amount(math.Round(min(dearest, tokens*1e3+(float64(u.Images)*p.Image+float64(u.Searches)*p.Search)*1e9)))
}

// Greatest is the most that a call within these bounds costs, however a cache treats its input.
func (p *Price) Greatest(bound Use) Amount {
	read, written := bound, bound
	read.CacheRead, written.CacheWrite = bound.Input, bound.Input
	return max(p.Cost(bound), p.Cost(read), p.Cost(written))
}
