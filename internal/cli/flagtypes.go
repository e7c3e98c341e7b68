package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

// checkedFlag is a flag whose value is checked as it is parsed.
type checkedFlag struct {
	placeholder string
	show        func() string
	set         func(string) error
}

func (f checkedFlag) Type() string          { return f.placeholder }
func (f checkedFlag) String() string        { return f.show() }
func (f checkedFlag) Set(text string) error { return f.set(text) }

// count is a flag for a number from 1.
func count(into *int) pflag.Value {
	return checkedFlag{"N", func() string { return strconv.Itoa(*into) }, func(text string) error {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < 1 {
			return fmt.Errorf("give a whole number from 1 to %d", math.MaxInt32)
		}
		*into = int(n)
		return nil
	}}
}

// optionalCount is a flag for a number from 0, whose default the service knows.
func optionalCount(into **int32) pflag.Value {
	return checkedFlag{"N", func() string { return "" }, func(text string) error {
		n, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return errors.New("give a whole number that is not negative")
		}
		*into = new(int32(n))
		return nil
	}}
}

// size is a flag for a number of bytes, with or without a unit.
func size(into *int, most int) pflag.Value {
	return checkedFlag{"SIZE", func() string { return byteSize(*into) }, func(text string) error {
		n, err := humanize.ParseBytes(text)
		if err != nil || n < 1 || n > uint64(most) {
			return fmt.Errorf("give a size such as 65536 or 16MiB, of at most %s", byteSize(most))
		}
		*into = int(n)
		return nil
	}}
}

func byteSize[T int | uint32](n T) string {
	return strings.Replace(humanize.IBytes(uint64(n)), ".0 ", " ", 1)
}

// wordFlag knows its words, for the shell to complete.
type wordFlag struct {
	checkedFlag
	words []string
}

// oneOf is a flag for one of some words, in any letter case.
func oneOf(into *string, words ...string) pflag.Value {
	return wordFlag{words: words, checkedFlag: checkedFlag{"WORD", func() string { return *into }, func(text string) error {
		if text = strings.ToLower(text); !slices.Contains(words, text) {
			return errors.New("give one of " + strings.Join(words, ", "))
		}
		*into = text
		return nil
	}}}
}
