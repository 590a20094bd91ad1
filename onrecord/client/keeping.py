"""Keeping"""

from onrecord.client.steering import Steering


class Keeping(Steering):
    pass
