from pathlib import Path
from tempfile import TemporaryDirectory

from film_club import Rating, expected_stars, suggestions, train

FILMS = [f"{genre} {number}" for genre in ("western", "musical") for number in range(6)]

# Generated: even members love westerns and odd ones musicals. Each has missed one film of either kind.
ratings: list[Rating] = [
    (f"member {member}", film, 5.0 if place // 6 == member % 2 else 1.0)
    for member in range(60)
    for place, film in enumerate(FILMS)
    if place % 6 != member // 2 % 6
]

with TemporaryDirectory() as folder:
    train(ratings, Path(folder, "club.tyco"))
    films = suggestions(Path(folder, "club.tyco"), "member 0", n=2)

print(films)
assert films == ["western 0", "musical 0"]
assert expected_stars(ratings, "member 0", films[0]) > expected_stars(ratings, "member 0", films[1])
