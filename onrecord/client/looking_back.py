"""LookingBack"""

from onrecord.client.connection import Connection


class LookingBack(Connection):
    pass
