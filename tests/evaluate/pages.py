"""Read an HTML page as a browser would."""

from collections import Counter
from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.addresses = Counter(), "", []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.addresses += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data

    @property
    def self_contained(self):
        return not self.tags["script"] and all(address.startswith("#") for address in self.addresses)
