"""Delimited text to fields, as RFC 4180 has it, with any line ending and a separator of one or two bytes.

Blanks around a field are dropped, and so are records with no text. A field that only begins with a quoted
phrase is taken as written. A space as the separator stands for any run of blanks. Where the RFC's reading of a
quoted field fails, MySQL's is tried, in which a backslash escapes a quote.
"""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr


cdef inline bint ends_line(uint8_t byte) noexcept nogil:
    return byte == c"\n" or byte == c"\r"


cdef inline bint is_blank(uint8_t byte, uint8_t separator) noexcept nogil:
    return byte == c" " or (byte == c"\t" and separator != c"\t")


cdef inline bint is_hard_space(const uint8_t* text) noexcept nogil:
    return text[0] == 0xC2 and text[1] == 0xA0


cdef inline bint separates(const uint8_t* text, uint8_t separator, bint doubled) noexcept nogil:
    return text[0] == separator and (not doubled or text[1] == separator)


cdef inline bint escapes(const uint8_t* text, uint8_t escape) noexcept nogil:
    return text[0] == escape and (text[1] == c'"' or text[1] == escape)


cdef inline int64_t closing_quote(
    const uint8_t* text, int64_t at, int64_t size, uint8_t escape, uint8_t separator, bint doubled
) noexcept nogil:
    """Where the quoted field that starts at `at` closes: `size` if it is still open, -1 if it is no such field."""
    # Files split by tabs, bars or colons seldom quote, so there a stray quote must not swallow the next rows.
    cdef bint wary = separator not in b",; ", broken = False
    cdef int64_t after
    while at < size and (text[at] != c'"' or escapes(text + at, escape)):
        if wary:
            broken |= text[at] == c"\n"
            if broken and separates(text + at, separator, doubled):
                return -1
        at += 1 + escapes(text + at, escape)
    if at == size:
        return size
    after = at + 1
    while separator != c" " and is_blank(text[after], separator):
        after += 1
    if ends_line(text[after]) or separates(text + after, separator, doubled) or is_blank(text[after], separator):
        return at
    return -1


cdef inline int64_t unescape(uint8_t* text, int64_t at, int64_t stop, uint8_t escape) noexcept nogil:
    """Drop the escapes in place; returns the new stop."""
    cdef int64_t out = at
    while at < stop:
        at += escapes(text + at, escape)
        text[out] = text[at]
        at += 1
        out += 1
    return out


cdef inline bint is_text_formula(const uint8_t* text, int64_t size) noexcept nogil:
    """Whether this is ="007", which exports write to make a spreadsheet keep leading zeros."""
    return size > 2 and text[0] == c"=" and text[1] == c'"' and memchr(text + 2, c'"', size - 2) == text + size - 1


cdef inline bint is_disarmed(const uint8_t* text, int64_t at, int64_t stop) noexcept nogil:
    """Whether apostrophes stand before what a spreadsheet would run as a formula."""
    while at < stop and text[at] == c"'":
        at += 1
    return at < stop and text[at] in b"=+-@\t\r"


def split(
    uint8_t[::1] data, uint8_t separator, bint doubled, int64_t line,
    int64_t[::1] starts, int64_t[::1] stops, int64_t[:, ::1] records,
):
    """Split `data`, which ends with a line feed, up to a record whose quote stays open or that finds no room.

    Field f is data[starts[f]:stops[f]]. records[:, r] is record r's first field, its count of fields, that count
    without empty ones at the end, and its line. Returns (records found, bytes used, the next line).
    """
    cdef uint8_t* text = &data[0]
    cdef int64_t size = data.shape[0], used = 0, found = 0, field = 0
    cdef int64_t at, start, stop, first, filled, breaks, k
    cdef bint marked, doubles, whole = True
    cdef uint8_t[256] halts
    if size == 0 or text[size - 1] != c"\n":
        raise ValueError("the text must end with a line feed")
    with nogil:
        for k in range(256):
            halts[k] = k == separator or ends_line(<uint8_t>k) or (k == c"\t" and separator == c" ")
        while used < size and found < records.shape[1]:
            at, first, filled, breaks, marked = used, field, 0, 1, False
            while True:
                while is_blank(text[at], separator):
                    at += 1
                start, stop = at, -1
                if text[at] == c'"':
                    stop = closing_quote(text, at + 1, size, c'"', separator, doubled)
                    if stop < 0:
                        stop = closing_quote(text, at + 1, size, c"\\", separator, doubled)
                    if stop == size:
                        whole = False
                        break
                    if stop >= 0:
                        start, at, marked = start + 1, stop + 1, True
                        while separator != c" " and is_blank(text[at], separator):
                            at += 1
                        for k in range(start, stop):
                            breaks += text[k] == c"\n"
                if stop < 0:
                    while True:
                        while not halts[text[at]]:
                            at += 1
                        if not doubled or text[at] != separator or text[at + 1] == separator:
                            break
                        at += 1
                    stop = at
                    while stop > start and is_blank(text[stop - 1], separator):
                        stop -= 1
                    while stop - start >= 2 and is_hard_space(text + stop - 2):
                        stop -= 2
                    while stop - start >= 2 and is_hard_space(text + start):
                        start += 2
                if field == starts.shape[0]:
                    whole = False
                    break
                marked |= text[start] in b"'="
                starts[field], stops[field] = start, stop
                field += 1
                if stop > start:
                    filled = field - first
                while separator == c" " and is_blank(text[at], separator):
                    at += 1
                if ends_line(text[at]):
                    break
                at += (separator != c" ") + doubled
            if not whole:
                break
            for k in range(first, field if marked else first):  # only now, as an unfinished record is read again
                if starts[k] > used and text[starts[k] - 1] == c'"':
                    doubles = closing_quote(text, starts[k], size, c'"', separator, doubled) == stops[k]
                    stops[k] = unescape(text, starts[k], stops[k], c'"' if doubles else c"\\")
                if is_text_formula(text + starts[k], stops[k] - starts[k]):
                    starts[k], stops[k] = starts[k] + 2, stops[k] - 1
                starts[k] += text[starts[k]] == c"'" and is_disarmed(text, starts[k], stops[k])
            if filled:
                records[0, found], records[1, found] = first, field - first
                records[2, found], records[3, found] = filled, line
                found += 1
            else:
                field = first
            used = at + 1 + (text[at] == c"\r" and text[at + 1] == c"\n")
            line += breaks
    return found, used, line
