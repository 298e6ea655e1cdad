package celltext

import "strings"

// This file reads the time of day. It has one meaning in every layout, so it may differ from cell to
// cell: many programs leave out midnight, and a zone's offset changes in summer.

// cutClock splits a date into its day and its time of day. Either may be empty.
func cutClock(cell string) (day, clock string) {
	const compactDay = len("20060102")
	start := strings.IndexByte(cell, ':')
	if start < 0 {
		if len(cell) > compactDay+1 && (cell[compactDay] == 'T' || cell[compactDay] == ' ') && IsDigits(cell[:compactDay]) {
			return cell[:compactDay], cell[compactDay+1:]
		}
		return cell, ""
	}
	colon := start
	for start > 0 && isDigit(cell[start-1]) {
		start--
	}
	if colon-start == len("2006") { // Web servers and SAS put a colon after the year.
		return cell[:colon], cell[colon+1:]
	}
	day, clock = cell[:start], cell[start:]
	if day != "" && (day[start-1] == 'T' || day[start-1] == ' ') {
		day = day[:start-1]
	}

	// Unix's date puts the year last: Mon Jan 2 15:04:05 UTC 2006.
	if year := len(clock) - len(" 2006"); year > 0 && clock[year] == ' ' && IsDigits(clock[year+1:]) {
		return day + clock[year:], clock[:year]
	}
	return day, clock
}

// parseClock returns the time since midnight in UTC of text such as 9:15, 091500Z, 3:04:05.6 PM or
// 15:04:05 +0100 CET.
func parseClock(clock string) (seconds, nanoseconds int64, ok bool) {
	parts, count, rest := cutSexagesimal(clock)
	if count < 2 {
		return 0, 0, false
	}
	if count == 3 && len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') {
		var fraction string
		fraction, rest = cutWhile(rest[1:], isDigit)
		for i := range len("999999999") {
			nanoseconds *= 10
			if i < len(fraction) {
				nanoseconds += int64(fraction[i] - '0')
			}
		}
	}
	if rest == "" {
		return toSeconds(parts), nanoseconds, parts[0] < 24
	}

	rest = Trim(rest)
	if half, zone, _ := strings.Cut(rest, " "); IsAnyOf(half, "am", "pm", "a.m.", "p.m.") && parts[0] <= 12 {
		parts[0] %= 12
		if half[0]|0x20 == 'p' {
			parts[0] += 12
		}
		rest = zone
	}
	offset, ok := parseZone(rest)
	return toSeconds(parts) - offset, nanoseconds, ok && parts[0] < 24
}

// parseZone returns a zone's offset in seconds. It refuses a name alone, but for UTC's: CST and IST
// each stand for several zones. After an offset, any name adds nothing.
func parseZone(zone string) (offset int64, ok bool) {
	name, zone := cutWhile(zone, isASCIILetter)
	if name != "" && name != "Z" && name != "UTC" && name != "GMT" {
		return 0, false
	}
	if zone == "" {
		return 0, true
	}
	parts, count, rest := cutSexagesimal(zone[1:])
	ok = count > 0 && parts[0] < 24 && (rest == "" || rest[0] == ' ' || rest[0] == '[')
	if zone[0] == '-' {
		return -toSeconds(parts), ok
	}
	return toSeconds(parts), ok && zone[0] == '+'
}

// cutSexagesimal reads hours and then perhaps minutes and seconds, with or without colons.
func cutSexagesimal(text string) (parts [3]int64, count int, rest string) {
	if text == "" || !isDigit(text[0]) {
		return parts, 0, text
	}
	parts[0], rest = int64(text[0]-'0'), text[1:]
	if rest != "" && isDigit(rest[0]) {
		parts[0], rest = 10*parts[0]+int64(rest[0]-'0'), rest[1:]
	}
	for count = 1; count < len(parts); count++ {
		next := strings.TrimPrefix(rest, ":")
		if len(next) < 2 || next[0]-'0' > 5 || !isDigit(next[1]) {
			break
		}
		parts[count], rest = int64(next[0]-'0')*10+int64(next[1]-'0'), next[2:]
	}
	return parts, count, rest
}

func toSeconds(parts [3]int64) int64 { return (parts[0]*60+parts[1])*60 + parts[2] }
