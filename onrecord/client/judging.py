"""Judging"""

from onrecord.client.opening import Opening


class Judging(Opening):
    pass
