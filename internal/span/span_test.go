package span

import "testing"

func TestPiecesAndPartsCoverTheRange(t *testing.T) {
	for length := range 30 {
		for n := 1; n < 9; n++ {
			whole := Of(3, 3+length)
			pieces, parts := whole.From, whole.From
			for piece := range whole.Pieces(n) {
				if piece.From != pieces || piece.Len() < 1 || piece.Len() > n {
					t.Fatalf("%v in pieces of %d gives %v", whole, n, piece)
				}
				pieces = piece.To
			}
			for i := range n {
				part := whole.Part(i, n)
				if part.From != parts || part.Len() < length/n || part.Len() > CeilDiv(length, n) {
					t.Fatalf("part %d of %d of %v is %v", i, n, whole, part)
				}
				parts = part.To
			}
			if pieces != whole.To || parts != whole.To {
				t.Fatalf("%v by %d ends at %d and %d", whole, n, pieces, parts)
			}
		}
	}
}
