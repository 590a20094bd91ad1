"""Reads a page's form as a browser would, so that tests send what a person's click sends."""

import re

from selectolax.lexbor import LexborHTMLParser


class Page:
    """`fields` are (name, value) pairs, in the page's order."""

    def __init__(self, html, status=200):
        self.html, self.status, self.tree = html, status, LexborHTMLParser(html)
        self.fields = [
            (node.attributes["name"], re.sub(r"\r\n?|\n", "\r\n", value))
            for node in self.tree.css("input[name], textarea[name], select[name]")
            if (value := _value(node)) is not None
        ]

    def names(self, label):
        """Of the controls with this label, in order."""
        labels = self.tree.css("label[for]")
        return [each.attributes["for"] for each in labels if each.text() == label]

    def type(self, label, text, nth=0):
        return self.set(self.names(label)[nth], text)

    def set(self, name, text):
        self.fields = [*(pair for pair in self.fields if pair[0] != name), (name, text)]
        return self

    def value(self, label, nth=0):
        return dict(self.fields)[self.names(label)[nth]]

    def fault(self, label, nth=0):
        return self.text(f'[id="{self.names(label)[nth]}-fault"]')

    def text(self, selector="main"):
        return " ".join(" ".join(each.text() for each in self.tree.css(selector)).split())

    def data(self):
        found = {}
        for name, value in self.fields:
            found.setdefault(name, []).append(value)
        return found

    async def press(self, http, words, nth=0):
        """The page that comes back, or else the redirect."""
        buttons = self.tree.css("#editor button")
        button = [each.attributes for each in buttons if each.text().startswith(words)][nth]
        data = self.data() | {"do": button["value"]}
        response = await http.post(button.get("formaction") or "/rubrics/check", data=data)
        return response if response.is_redirect else Page(response.text, response.status_code)


async def opened(http, path):
    response = await http.get(path)
    return Page(response.text, response.status_code)


def _value(node):
    if node.tag == "textarea":
        return node.text()
    if node.tag == "select":
        chosen = node.css_first("option[selected]") or node.css_first("option")
        return chosen.attributes["value"] or ""
    kind, value = node.attributes.get("type"), node.attributes.get("value") or ""
    if kind == "checkbox":
        return value if "checked" in node.attributes else None
    return value if kind == "hidden" else re.sub("[\r\n]", "", value)
