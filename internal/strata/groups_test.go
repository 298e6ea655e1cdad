package strata

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// groupedClasses returns rows in groups of uneven sizes. Each group is mostly of one class.
func groupedClasses(seed uint64, rows, groups int) (Targets, []int) {
	r := rand.New(rand.NewPCG(seed, 3))
	classOf, groupOf := make([]int, rows), make([]int, rows)
	for i := range rows {
		groupOf[i] = min(r.IntN(groups), r.IntN(groups))
		classOf[i] = (groupOf[i] + r.IntN(10)/9) % 3
		groupOf[i] *= -7 // any numbers will do
	}
	t := targetsOf(rows, func(i int) []float64 { return classSpellings["one-hot"][classOf[i]] })
	t.Groups = groupOf
	return t, classOf
}

func TestFoldsKeepGroupsTogetherAndStayEven(t *testing.T) {
	for seed := range uint64(30) {
		d, classOf := groupedClasses(seed, 3000, 150)
		foldOf := map[int]int{}
		for f, fold := range mustFolds(d, 5, seed) {
			first := 0
			for _, row := range fold {
				if other, seen := foldOf[d.Groups[row]]; seen && other != f {
					t.Fatalf("seed %d: a group is in folds %d and %d", seed, other, f)
				}
				foldOf[d.Groups[row]] = f
				first += 1 - min(classOf[row], 1)
			}
			if share := float64(first) / float64(len(fold)); len(fold) < 590 || len(fold) > 610 || math.Abs(share-0.34) > 0.12 {
				t.Errorf("seed %d: a fold has %d rows, %.2f of the first class", seed, len(fold), share)
			}
		}
	}
}

func TestSplitKeepsGroupsTogetherAndEveryClassInTraining(t *testing.T) {
	for seed := range uint64(200) {
		d, classOf := groupedClasses(seed, 20+int(seed), 4+int(seed)/2)
		share := 0.05 + 0.9*float64(seed%10)/9
		inTest, sideOf, trained, tested := d.Split(share, seed), map[int]bool{}, map[int]bool{}, 0.0
		for row, isTested := range inTest {
			if side, seen := sideOf[d.Groups[row]]; seen && side != isTested {
				t.Fatalf("seed %d: a group is on both sides", seed)
			}
			sideOf[d.Groups[row]] = isTested
			if isTested {
				tested += 1 / float64(len(inTest))
			} else {
				trained[classOf[row]] = true
			}
		}
		if tested == 0 || slices.ContainsFunc(classOf, func(class int) bool { return !trained[class] }) || seed > 100 && math.Abs(tested-share) > 0.1 {
			t.Errorf("seed %d: %.2f of the rows are tested for a share of %.2f, and %d classes trained", seed, tested, share, len(trained))
		}
	}
	if one, _ := groupedClasses(1, 20, 1); one.Split(0.5, 1) != nil {
		t.Error("one group was split")
	}
}

func TestCopiesJoinGroupsUnlessThatChainsMostRows(t *testing.T) {
	groups, rows := []int{5, 5, 6, 6, 7, 7, 8, 8}, []int{0, 1, 2, 3, 4, 5, 6, 7}
	if g := Join(groups, 8, rows, []int{0, 1, 1, 3, 4, 5, 6, 7}); g[0] != g[3] || g[3] == g[4] || g[5] == g[6] {
		t.Errorf("one copy gives %v", g)
	}
	if g := Join(groups, 8, rows, []int{0, 1, 1, 3, 3, 5, 6, 7}); !slices.Equal(g, groups) {
		t.Errorf("a chain gives %v", g)
	}
}
