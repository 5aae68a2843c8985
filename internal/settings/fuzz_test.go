package settings

import (
	"fmt"
	"math/big"
	"strings"
	"testing"
)

// FuzzWholeNumber compares a number that is accepted with exact arithmetic.
func FuzzWholeNumber(f *testing.F) {
	for _, s := range []string{"1_500", "8.2m", "100k", "0.0001k", "-1k", "99999999999g", "1e3k", "0x10k", "off"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		n, ok := wholeNumber(s)
		if on, isBool := ParseBool(s); !ok || (isBool && !on) {
			return
		}
		digits, unit := strings.ReplaceAll(s, "_", ""), int64(1)
		if factor := map[byte]int64{'k': 1e3, 'm': 1e6, 'g': 1e9}[digits[len(digits)-1]]; factor > 0 {
			digits, unit = strings.TrimSpace(digits[:len(digits)-1]), factor
		}
		exact, isNumber := new(big.Rat).SetString(digits)
		if !isNumber {
			t.Fatalf("it was taken for %d", n)
		}
		// Digits that a float64 cannot hold are rounded away.
		if want := exact.Mul(exact, big.NewRat(unit, 1)).FloatString(0); strings.TrimPrefix(want, "-") != strings.TrimPrefix(fmt.Sprint(n), "-") || n*int64(exact.Sign()) < 0 {
			t.Errorf("got %d, want %s", n, want)
		}
	})
}
