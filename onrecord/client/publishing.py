"""Publishing"""

from onrecord.client.opening import Opening


class Publishing(Opening):
    pass
