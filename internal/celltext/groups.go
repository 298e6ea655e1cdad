package celltext

// Groups turns each row's place in t into the number of its group, in place. Spellings of one name are
// one group, since parting them would let a customer be on both sides of a split.
func (t *Tally) Groups(places []int) []int {
	numbers, byPlace := map[string]int{}, make([]int, len(t.Texts))
	for place, text := range t.Texts {
		key := fold(categoryName(text.Text))
		if _, seen := numbers[key]; !seen {
			numbers[key] = len(numbers)
		}
		byPlace[place] = numbers[key]
	}
	for row, place := range places {
		places[row] = byPlace[place]
	}
	return places
}
