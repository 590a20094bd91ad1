"""Screening"""

from onrecord.client.opening import Opening


class Screening(Opening):
    pass
