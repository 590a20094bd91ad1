"""A fictional shop's tools."""


def orders(colour=None):
    return "cause: the seal was missing"


def refund(amount):
    raise RuntimeError("The bank is closed.")
