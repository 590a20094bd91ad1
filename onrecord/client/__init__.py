"""The Python API. The command line and the web server are thin layers over it."""

from onrecord.client.conversing import Conversing
from onrecord.client.inviting import Inviting
from onrecord.client.judging import Judging
from onrecord.client.keeping import Keeping
from onrecord.client.listing import Listing
from onrecord.client.looking_back import LookingBack
from onrecord.client.publishing import Publishing
from onrecord.client.screening import Screening


class Client(Conversing, Screening, Judging, Publishing, Inviting, Keeping, LookingBack, Listing):
    """Use as `async with await Client.connect() as client`. Each base class is one topic."""
