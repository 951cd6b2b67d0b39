"""Delimited text to fields, as RFC 4180 has it, with any line ending and a separator of one or two bytes.

Blanks around a field are dropped, and so are records with no text. A field that only begins with a quoted
phrase is taken as written. A space as the separator stands for any run of blanks.
"""

from libc.stdint cimport int64_t, uint8_t


cdef inline bint ends_line(uint8_t byte) noexcept nogil:
    return byte == c"\n" or byte == c"\r"


cdef inline bint is_blank(uint8_t byte, uint8_t separator) noexcept nogil:
    return byte == c" " or (byte == c"\t" and separator != c"\t")


cdef inline bint is_hard_space(const uint8_t* text) noexcept nogil:
    return text[0] == 0xC2 and text[1] == 0xA0


cdef inline int64_t closing_quote(const uint8_t* text, int64_t at, int64_t size) noexcept nogil:
    while at < size:
        if text[at] == c'"':
            if text[at + 1] != c'"':
                break
            at += 1
        at += 1
    return at


cdef inline int64_t unescape(uint8_t* text, int64_t at, int64_t stop) noexcept nogil:
    """Halve the doubled quotes in place; returns the new stop."""
    cdef int64_t out = at
    while at < stop:
        text[out] = text[at]
        at += 2 if text[at] == c'"' else 1
        out += 1
    return out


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
    cdef bint marked, whole = True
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
                    stop = closing_quote(text, at + 1, size)
                    if stop >= size:
                        whole = False
                        break
                    at = stop + 1
                    while separator != c" " and is_blank(text[at], separator):
                        at += 1
                    if halts[text[at]] and (not doubled or text[at] != separator or text[at + 1] == separator):
                        start, marked = start + 1, True
                        for k in range(start, stop):
                            breaks += text[k] == c"\n"
                    else:
                        at, stop = start, -1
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
                marked |= text[start] == c"'"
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
                    stops[k] = unescape(text, starts[k], stops[k])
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
