package profile

import (
	"testing"

	"github.com/backprop/backprop/internal/prepare"
)

func TestALongStreamCountsAsItsLastRows(t *testing.T) {
	p := New(prepare.NewEncoder(prepare.Scale{}, []prepare.Column{{Hashed: 2, Optional: true}}, 1), 0)
	p.Rows, p.FittedRows, p.nextReview = 1e6, 1808, 1e6+reviewGap
	c := &p.Inputs.Columns[0]
	c.Counts[0], c.Gaps = 9e5, 1e5
	p.Discount(p.Worth())
	if p.Rows != 1808+memory || c.Counts[0] != 9000 || p.GapShare(0) != 0.1 || p.nextReview > p.Rows+reviewGap {
		t.Errorf("%d rows have the counts %v and %d gaps, and a review at %d", p.Rows, c.Counts, c.Gaps, p.nextReview)
	}
}
