"""Counts what each sender of mail has caused in the last day, so that it can be capped."""

from datetime import timedelta

from sqlalchemy import delete, insert, select

from onrecord.catalog.database import Database
from onrecord.catalog.tables import allowances

_WINDOW = timedelta(days=1)


class Allowances:
    def __init__(self, database: Database) -> None:
        self._database = database

    def spend(self, account: str, item: str, most: int) -> bool:
        """Whether the item is within the account's `most` a day. The same item counts once.

        Both names must be keyed digests.
        """
        now = self._database.now()
        with self._database.writing("allowances") as connection:
            connection.execute(delete(allowances).where(allowances.c.at <= now - _WINDOW))
            spent = connection.scalars(
                select(allowances.c.item).where(allowances.c.account == account)
            ).all()
            if item not in spent and len(spent) < most:
                connection.execute(insert(allowances).values(account=account, item=item, at=now))
            return item in spent or len(spent) < most
