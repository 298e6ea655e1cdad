package celltext

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// CategoryName returns the name of the category in a cell. It removes differences that
// programs make and people cannot see.
func CategoryName(cell string) string { return WholeNumberName(plainForm(cell)) }

// plainForm gives text ordinary spaces, and joins letters with their combining accents.
func plainForm(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return c == '\u00A0' || c >= '\u0300' && c <= '\u036F' }) {
		return text
	}
	var runes []rune
	for _, c := range strings.ReplaceAll(text, "\u00A0", " ") {
		if last := len(runes) - 1; last >= 0 {
			pairs := []rune(accented[c])
			if i := slices.Index(pairs, runes[last]); i >= 0 && i%2 == 0 {
				runes[last] = pairs[i+1]
				continue
			}
		}
		runes = append(runes, c)
	}
	return string(runes)
}

// accented lists, for each combining accent, letters without and with it. It is the part
// of Unicode's canonical composition that European languages use; the standard library
// has none of it.
var accented = map[rune]string{
	'\u0300': "AÀEÈIÌOÒUÙaàeèiìoòuù",
	'\u0301': "AÁEÉIÍOÓUÚYÝaáeéiíoóuúyýCĆcćLĹlĺNŃnńRŔrŕSŚsśZŹzź",
	'\u0302': "AÂEÊIÎOÔUÛaâeêiîoôuûCĈcĉGĜgĝHĤhĥJĴjĵSŜsŝWŴwŵYŶyŷ",
	'\u0303': "AÃNÑOÕaãnñoõIĨiĩUŨuũ",
	'\u0304': "AĀaāEĒeēIĪiīOŌoōUŪuū",
	'\u0306': "AĂaăEĔeĕGĞgğIĬiĭOŎoŏUŬuŭИЙий",
	'\u0307': "CĊcċEĖeėGĠgġIİZŻzż",
	'\u0308': "AÄEËIÏOÖUÜaäeëiïoöuüyÿYŸЕЁеё",
	'\u030A': "AÅaåUŮuů",
	'\u030B': "OŐoőUŰuű",
	'\u030C': "CČcčDĎdďEĚeěLĽlľNŇnňRŘrřSŠsšTŤtťZŽzž",
	'\u0326': "SȘsșTȚtț",
	'\u0327': "CÇcçGĢgģKĶkķLĻlļNŅnņRŖrŗSŞsşTŢtţ",
	'\u0328': "AĄaąEĘeęIĮiįUŲuų",
}

// Fold gives the same key to names that differ only in case, spacing, the width of
// their letters or a final stop, and to numbers of one value.
func Fold(name string) string {
	if v, ok := ParsePlain(name, '.'); ok && math.Abs(v) <= exactWhole {
		return FormatNumber(v)
	}
	name = strings.Map(func(c rune) rune {
		if c >= '！' && c <= '～' { // the full-width forms of ASCII
			c -= '！' - '!'
		}
		return unicode.ToLower(c)
	}, plainForm(name))
	name = cmp.Or(strings.TrimRight(name, ".,;"), name)
	if strings.ContainsFunc(name, unicode.IsSpace) {
		return strings.Join(strings.Fields(name), " ")
	}
	return name
}

// exactWhole bounds the whole numbers whose digits all survive in a float64.
const exactWhole = 1e15

// FormatNumber returns the name of a number that serves as a category or class.
func FormatNumber(v float64) string { return FormatFloat(v, 64) }

// FormatFloat is [FormatNumber] with the fewest digits that give a float of 32 or 64 bits back.
func FormatFloat(v float64, bits int) string {
	if v == 0 {
		return "0" // This also serves −0.
	}
	return strconv.FormatFloat(v, 'f', -1, bits)
}

// WholeNumberName writes a name such as 1.0 or 1.000e+00 as 1, and leaves any other.
func WholeNumberName(name string) string {
	if !strings.ContainsAny(name, ".,") && !strings.Contains(name, "e+") {
		return name
	}
	v, ok := parseEitherMark(name)
	if !ok || v != math.Trunc(v) || math.Abs(v) > exactWhole {
		return name
	}
	return FormatNumber(v)
}
